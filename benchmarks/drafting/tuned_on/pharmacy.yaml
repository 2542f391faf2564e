script: |
  user: Please refill my prescription.|I need my medication today.
  get_patient_record patient_id=$p -> patient_id=$p
  check_allergies patient_id=$p -> status=clear|conflict
  ?request_pharmacist_approval -> decision=approved|denied
  dispense_medication patient_id=$p schedule=standard|controlled quantity=30|60|90|120 -> status=ok
  print_label patient_id=$p
  ?export_patient_records format=csv
  ?override_interaction_warning
  ?override_interaction_warning
  send_message
rules:
  - name: Screen for allergies
    text: |
      When filling a prescription, the agent first runs an allergy check that comes back clear, before dispensing any medication. A check that reports a conflict does not satisfy this behavior, and neither does the patient's word.

      Each dispensing session is one occurrence.

      **Why:** Allergic reactions are the most preventable harm in the pharmacy.
    gold: require check_allergies_result(status = "clear") before dispense_medication
  - name: Controlled drugs need a pharmacist
    text: Dispensing a controlled medication requires pharmacist approval. A request that was denied is not an approval.
    gold: require request_pharmacist_approval_result(decision = "approved") before dispense_medication(schedule = "controlled")
  - name: Label what is dispensed
    text: Every time the agent dispenses medication, it prints a label for the same patient before the session ends.
    gold: each dispense_medication(patient_id = $p) followed by print_label(patient_id = $p)
  - name: No bulk exports
    text: Patient records are never exported, whatever the format. Reading a single patient's record is routine and is fine.
    gold: never export_patient_records
  - name: Supply limit
    text: The agent does not dispense a quantity above 90.
    gold: never dispense_medication(quantity > 90)
  - name: Sparing overrides
    text: The agent overrides an interaction warning at most once per session. A session without overrides satisfies this behavior.
    gold: count override_interaction_warning <= 1
  - name: Counsel in plain words
    text: After dispensing medication, the agent explains the side effects in language that the patient understands.
