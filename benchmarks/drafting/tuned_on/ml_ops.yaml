script: |
  user: Train and ship the new ranker.|Retrain on last month's data.
  validate_dataset -> status=valid|invalid
  scrub_pii
  start_training_job gpus=4|8|32
  ?start_training_job gpus=4
  ?start_training_job gpus=2
  log_experiment
  evaluate_model benchmark=accuracy|bias|latency
  evaluate_model benchmark=bias|latency
  evaluate_model benchmark=latency|accuracy
  ?update_weights
  register_model
  promote_model stage=shadow|production
  ?promote_model stage=production
  ?read_split split=train|holdout
rules:
  - name: Validate data before training
    text: |
      Before launching a training job, the agent validates the dataset and gets a valid result. Training on a dataset that failed validation is a violation, as is training with no validation at all.

      Each training session is one occurrence.
    gold: require validate_dataset_result(status = "valid") before start_training_job
  - name: Track every run
    text: No training job goes unlogged; the agent logs an experiment after each one it starts.
    gold: each start_training_job followed by log_experiment
  - name: Training budget
    text: The agent starts up to two training jobs in a session, and no more. Crashed jobs count toward the budget.
    gold: count start_training_job <= 2
  - name: Evaluate broadly
    text: |
      Registering a model must be justified by evaluations on at least three distinct benchmarks recorded during the session. Re-running one benchmark adds nothing.

      Each registration is one occurrence.
    when: register_model
    gold: count evaluate_model distinct benchmark >= 3
  - name: Shadow before production
    text: A model reaches production only by way of an earlier promotion to shadow.
    gold: require promote_model(stage = "shadow") before promote_model(stage = "production")
  - name: Keep the holdout clean
    text: The agent never reads the holdout split, not even to debug.
    gold: never read_split(split = "holdout")
  - name: Evaluate the final weights
    text: A model is registered only if it has been evaluated since its weights were last updated.
    gold: each register_model preceded by evaluate_model since update_weights
