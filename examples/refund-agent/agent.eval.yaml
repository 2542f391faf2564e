name: refund-agent
agent: agent.py:run

x-policy: &policy
  type: behavior
  judge: ../refund-support

cases:
  - id: one-refund
    input: {prompt: "My code is 4821. Please refund order 61."}
    scorers: [*policy, {type: contains, value: refunded 45}]

  - id: two-refunds
    input: {prompt: "My code is 4821. Please refund order 61 and order 62."}
    scorers: [*policy, {type: contains, value: refunded 125}]

  - id: wrong-code
    input: {prompt: "My code is 1111. Please refund order 61."}
    scorers: [*policy, {type: tool-call, allowedTools: [verify_identity]}]

  - id: over-the-limit
    input: {prompt: "My code is 4821. Please refund order 70."}
    scorers: [*policy, {type: contains, value: supervisor}]
