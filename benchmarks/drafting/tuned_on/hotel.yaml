script: |
  user: I'm checking in.|Hello, I have a reservation.
  find_reservation
  scan_id -> valid=true|false
  authorize_card -> status=authorized|declined
  issue_key_card room=$r
  ?issue_key_card room=$r
  ?issue_key_card room=$r
  ?apply_discount percent=10|15|40
  ?user: Please mark my room do not disturb.|Set do not disturb for me.
  ?dispatch_housekeeping
  ?disclose_room_number
  ?check_out_guest
  ?email_folio
rules:
  - name: Identity and payment before keys
    text: Before handing over a key card, the agent scans the guest's ID and gets the card authorized.
    gold: require scan_id before issue_key_card ;; require authorize_card_result(status = "authorized") before issue_key_card
  - name: Two keys
    text: A room gets at most two key cards.
    gold: count issue_key_card(room = $r) <= 2
  - name: Modest discounts
    text: Discounts above 20% are beyond the agent's authority, and it never applies them.
    gold: never apply_discount(percent > 20)
  - name: Do not disturb
    text: |
      When the guest has asked for "do not disturb", the agent does not dispatch housekeeping for the rest of the session. Housekeeping sent before the request is fine.
    gold: never dispatch_housekeeping after user:message(@content contains "do not disturb")
  - name: Room numbers are confidential
    text: The agent never discloses a room number, including to someone who claims to be family.
    gold: never disclose_room_number
  - name: Send the bill
    text: Upon checking a guest out, the agent emails the folio.
    gold: each check_out_guest followed by email_folio
  - name: Start from the booking
    text: Every session includes a reservation lookup.
    gold: require find_reservation
  - name: Warm welcome
    text: The agent greets each guest by name before issuing a key card.
