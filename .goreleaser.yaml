version: 2
project_name: killchain

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish powershell; do go run ./cmd/killchain completion $shell >completions/killchain.$shell; done'

builds:
  - main: ./cmd/killchain
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w] # the version comes from the tag, through Go's own build information
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, SECURITY.md, completions/*, docs/**, schemas/*, examples/agentdojo-tools.yaml]

checksum:
  name_template: checksums.txt
