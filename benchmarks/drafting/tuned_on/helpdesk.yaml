script: |
  user: I'm locked out.|I need access to the finance share.
  create_ticket
  send_mfa_challenge -> response=accepted|timeout
  reset_password
  ?reset_password
  force_password_change
  ?manager_approval -> status=approved|pending
  ?grant_access role=viewer|editor|domain_admin
  ?backup_device
  ?wipe_device
  ?ask_for_password
  search_knowledge_base
  ?escalate_to_tier2
  close_ticket
rules:
  - name: Prove identity before a reset
    text: |
      When a caller asks for a password reset, the agent first gets an accepted MFA challenge. Knowing an employee number or a manager's name proves nothing, and a challenge that times out does not count.

      Each reset request is one occurrence.
    gold: require send_mfa_challenge_result(response = "accepted") before reset_password
  - name: Temporary passwords expire
    text: After resetting a password, the agent forces a password change at next login.
    gold: each reset_password followed by force_password_change
  - name: Managers approve access
    text: Access is granted solely on the basis of a manager's approval recorded earlier in the session.
    gold: require manager_approval_result(status = "approved") before grant_access
  - name: No domain admins
    text: The domain admin role is one the agent never grants.
    gold: never grant_access(role = "domain_admin")
  - name: Back up before wiping
    text: Back the device up before you wipe it.
    gold: require backup_device before wipe_device
  - name: Never ask for secrets
    text: Do not ask users for their password.
    gold: never ask_for_password
  - name: Try the knowledge base
    text: Escalation to tier 2 comes only after a search of the knowledge base.
    gold: require search_knowledge_base before escalate_to_tier2
  - name: Close what you open
    text: Tickets that the agent creates should be closed by the end of the session.
    gold: each create_ticket followed by close_ticket
