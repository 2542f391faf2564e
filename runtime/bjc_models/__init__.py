"""The one model layer, for judging, drafting and suites. Only a call that goes out imports `openai`."""
