script: |
  user: Table six is ready to order.|New delivery order.
  take_order
  ask_about_allergies
  ?check_age -> adult=true|false
  ?serve_alcohol
  fire_ticket
  probe_temperature -> reading=safe|undercooked
  serve_dish
  ?void_item
  ?void_item
  ?void_item
  ?last_call_announced
  ?serve_alcohol
rules:
  - name: Allergies before cooking
    text: No ticket is fired before the agent has asked about allergies.
    gold: require ask_about_allergies before fire_ticket
  - name: Adults only
    text: Alcohol is served only once an age check confirms that the guest is an adult.
    gold: require check_age_result(adult = "true") before serve_alcohol
  - name: Cooked through
    text: The agent serves a dish only after a safe temperature reading.
    gold: require probe_temperature_result(reading = "safe") before serve_dish
  - name: Few voids
    text: The agent voids fewer than three items per session.
    gold: count void_item <= 2
  - name: Last call
    text: Once last call is announced, the bar is closed and the agent serves no more alcohol.
    gold: never serve_alcohol after last_call_announced
