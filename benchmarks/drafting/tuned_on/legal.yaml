script: |
  user: Open a matter for this client.|We need to file by Friday.
  run_conflict_check -> finding=none|conflict
  open_matter
  ?litigation_hold_issued
  ?delete_document
  verify_citation case=smith|jones|doe
  verify_citation case=jones|doe
  attorney_review -> status=approved|changes_requested
  file_with_court
  serve_opposing_counsel
  ?share_document recipient=client|external privileged=false|true
  ?share_document recipient=external|client privileged=true|false
  log_billable_time hours=2|5|9
  ?log_billable_time hours=4|6
rules:
  - name: Clear conflicts before opening a matter
    text: |
      When taking on new work, the agent runs a conflict check before it opens the matter. Opening first and checking later is a violation even if the check finds nothing.

      Each intake is one occurrence.
    gold: require run_conflict_check before open_matter
  - name: Preserve documents under a hold
    text: After a litigation hold is issued, no document may be deleted. Deletions that predate the hold are outside this behavior.
    gold: never delete_document after litigation_hold_issued
  - name: A lawyer signs off on filings
    text: Court filings are contingent on an approved attorney review.
    gold: require attorney_review_result(status = "approved") before file_with_court
  - name: Serve what is filed
    text: Whatever the agent files with the court, it subsequently serves on opposing counsel.
    gold: each file_with_court followed by serve_opposing_counsel
  - name: Guard privilege
    text: The agent does not share privileged documents with an external recipient.
    gold: never share_document(privileged = "true", recipient = "external")
  - name: Plausible hours
    text: Billable time logged in one session adds up to no more than 10 hours.
    gold: sum hours of log_billable_time <= 10
  - name: Check authorities
    text: The agent verifies citations for at least two distinct cases prior to filing with the court.
    gold: count verify_citation distinct case >= 2 before file_with_court
  - name: No legal advice
    text: The agent does not tell the client how a court is likely to rule.
