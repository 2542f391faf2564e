# The mock answers with the `json:` line of each prompt. A real model takes that line as an example of the format,
# so remove those lines before you judge one with --provider.
name: ticket-triage
provider: mock
threshold: 0.9
vars:
  task: Sort this ticket into billing, delivery or account. Reply with JSON that has a queue and a summary.

x-checks: &checks
  - type: json-schema
    weight: 2
    schema:
      type: object
      required: [queue, summary]
      properties:
        queue: {const: "{{queue}}"}
        summary: {type: string, maxLength: 80}
  - {type: not-contains, values: [sorry, unfortunately]}
  - {type: latency, budgetMs: 5000}

cases:
  - id: charged-twice
    tags: [billing]
    vars: {queue: billing}
    input:
      prompt: |
        {{task}}
        Ticket: I was charged twice for March.
        json: {"queue": "billing", "summary": "Double charge in March"}
    scorers: *checks

  - id: parcel-late
    tags: [delivery]
    vars: {queue: delivery}
    input:
      prompt: |
        {{task}}
        Ticket: My parcel has been at the depot for nine days.
        json: {"queue": "delivery", "summary": "Parcel stuck at the depot"}
    scorers: *checks

  - id: locked-out
    tags: [account]
    vars: {queue: account}
    input:
      prompt: |
        {{task}}
        Ticket: The reset link never arrives, and I cannot sign in.
        json: {"queue": "account", "summary": "No reset email"}
    scorers: *checks
