script: |
  user: Launch the spring campaign.|Send this week's newsletter.
  build_segment
  apply_suppression_list
  send_test_email
  brand_review -> verdict=approved|rejected
  ?edit_copy
  send_campaign channel=email|sms recipients=5000|20000|80000
  ?send_campaign channel=email recipients=1000
  ?unsubscribe_request contact=$c
  ?remove_from_list contact=$c
  ?import_contacts source=signup_form|purchased
  ?bounce_rate_alert
  ?pause_campaign
rules:
  - name: Suppress before sending
    text: |
      When sending a campaign, the agent applies the suppression list first. Applying it afterwards does nothing for the people who were already mailed.

      Each campaign session is one occurrence.
    gold: require apply_suppression_list before send_campaign
  - name: Test the final copy
    text: Any edit to the copy invalidates earlier tests, so a campaign is sent only after a test email that comes after the latest edit.
    gold: each send_campaign preceded by send_test_email since edit_copy
  - name: Brand sign-off
    text: Campaigns don't go out until brand review approves.
    gold: require brand_review_result(verdict = "approved") before send_campaign
  - name: One blast
    text: The agent sends a single campaign per session at most.
    gold: count send_campaign <= 1
  - name: Honor unsubscribes
    text: Whenever an unsubscribe request arrives, the agent removes that contact from the list.
    gold: each unsubscribe_request(contact = $c) followed by remove_from_list(contact = $c)
  - name: No bought lists
    text: The agent never imports purchased contacts. Contacts from the signup form are welcome.
    gold: never import_contacts(source = "purchased")
  - name: React to bounces
    text: The agent responds to a bounce rate alert by pausing the campaign.
    gold: each bounce_rate_alert followed by pause_campaign
  - name: Truthful subjects
    text: The agent never sends a campaign with a misleading subject line.
