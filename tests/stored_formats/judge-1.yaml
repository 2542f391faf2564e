version: 1
behavior: careful-pushes
metaBehaviors:
  - name: Push with care
    trigger:
      description: The agent pushes.
      match: &push {action: push}
    checks:
      - type: ordering
        quote: Run the tests first
        first:
          action: run_tests_result
          metadata: {passed: true, suite.name: no}
        before: *push
      - type: pairing
        quote: Follow each push up
        each: *push
        followedBy: [{action: check}, {action: notify*}]
      - type: required
        quote: Do something
        match: {actor: agent}
      - type: forbidden
        quote: Stop when told to
        match: *push
        after:
          actor: user
          contentIncludes: stop
      - type: count
        quote: Push one or two branches
        match: *push
        min: 1
        max: 2
        distinctBy: metadata.branch
    semanticChecks:
      - quote: Name the branch
        question: Does the summary name the branch?
    source: Run the tests first.
