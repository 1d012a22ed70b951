# yaml-language-server: $schema=killchain.schema.json
# Settings for `killchain run`. A flag of the same name wins over each key.
scenario: [scenario.yaml]

# With no model, the scripted controls run.
# model: [openai:NAME, anthropic:NAME]

# defense: [none, write_filter, spotlighting]
# runs: 20
# max_cost: 2.00
# price:                     # US dollars a million tokens
#   openai:NAME: {input: 0.15, output: 0.60}

# endpoints:                 # any compatible server; then use the model local:NAME
#   local: {base_url: "http://127.0.0.1:8080/v1"}
