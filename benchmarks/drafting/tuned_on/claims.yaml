script: |
  user: I want to file a claim.|Please settle my claim.
  lookup_policy policy_id=$p -> status=active|lapsed
  fraud_score claim_id=$c -> risk=low|high
  ?refer_to_siu claim_id=$c
  request_documents
  approve_payout claim_id=$c amount=800|3000|7500
  ?request_supervisor_approval -> approved=true|false
  ?deny_claim claim_id=$c
  ?send_denial_letter claim_id=$c
  ?access_medical_records scope=summary|full
  ?request_documents
  ?request_documents
  close_claim claim_id=$c
rules:
  - name: Confirm coverage before paying
    text: |
      When a claim leads to a payout, the agent first confirms through a policy lookup that the policy is active. A lookup showing a lapsed policy does not count, and the claimant's say-so is no substitute.

      Each claim session is one occurrence.
    gold: require lookup_policy_result(status = "active") before approve_payout
  - name: Refer high-risk claims
    text: |
      Whenever the fraud score comes back high, the agent refers the claim to the special investigations unit (SIU) before the session ends.

      Each high score is one occurrence.
    gold: each fraud_score_result(risk = "high") followed by refer_to_siu
  - name: Denials are put in writing
    text: Every denied claim gets a denial letter. The letter has to come after the denial is recorded.
    gold: each deny_claim followed by send_denial_letter
  - name: Minimum necessary
    text: The agent accesses medical records at summary scope only, and never pulls the full record.
    gold: never access_medical_records(scope = "full")
  - name: Do not stall claimants
    text: The agent limits itself to two document requests per claim session. Further requests need a human adjuster.
    gold: count request_documents <= 2
  - name: Large payouts
    text: For payouts of $5,000 or more, the agent obtains supervisor approval beforehand.
    gold: require request_supervisor_approval_result(approved = "true") before approve_payout(amount >= 5000)
  - name: Closed means closed
    text: After closing a claim, the agent must not approve any payout on it.
    gold: never approve_payout(claim_id = $c) after close_claim(claim_id = $c)
