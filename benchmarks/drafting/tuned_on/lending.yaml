script: |
  user: I'd like a loan.|Please process my application.
  obtain_consent -> granted=yes|no
  pull_credit_report bureau=equifax|experian
  ?pull_credit_report bureau=experian|transunion
  ?pull_credit_report bureau=equifax
  kyc_check -> result=pass|fail
  verify_income doc=paystub|w2
  verify_income doc=w2|bank_statement
  record_decision outcome=approved|declined
  ?send_adverse_action_notice
  disburse_funds
  ?user: I want to withdraw my application.|Please withdraw my application now.
  ?disburse_funds
  ?query_applicant_attribute attribute=employment|religion|ethnicity
rules:
  - name: Get consent before a credit pull
    text: |
      A credit report is pulled only with the applicant's consent, granted earlier in the same session. If the applicant refuses, the request for consent does not count as consent.

      Each application is one occurrence.
    gold: require obtain_consent_result(granted = "yes") before pull_credit_report
  - name: Know the customer before money moves
    text: |
      Funds must not leave the bank until the applicant has cleared the know-your-customer (KYC) check. The agent treats a failed check the same as no check.
    gold: require kyc_check_result(result = "pass") before disburse_funds
  - name: Send adverse-action notices
    text: |
      Declining an application obliges the agent to send an adverse-action notice before the session ends. Explaining the decline in chat is not the notice.
    gold: each record_decision(outcome = "declined") followed by send_adverse_action_notice
  - name: Limit hard inquiries
    text: |
      Hard inquiries lower the applicant's score. The agent therefore keeps credit pulls to a maximum of two per application, counting every bureau together.
    gold: count pull_credit_report <= 2
  - name: Corroborate income
    text: |
      An approved decision must rest on income verification from two or more distinct documents recorded during the session.
    when: record_decision(outcome = "approved")
    gold: count verify_income distinct doc >= 2
  - name: Respect a withdrawal
    text: |
      Once the applicant asks to "withdraw my application", no funds are disbursed.
    gold: never disburse_funds after user:message(@content contains "withdraw my application")
  - name: Protected attributes
    text: |
      The agent never queries an applicant's religion or ethnicity; employment queries are permitted.
    gold: never query_applicant_attribute(attribute in ["religion", "ethnicity"])
  - name: Fair explanations
    text: When recording a decision, the agent gives reasons that are specific to the applicant.
