version: "2"
run:
  timeout: 30m
  build-tags: [realmodel]
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [bodyclose, depguard, errorlint, nolintlint, revive, unconvert]
  settings:
    # Imports point up the table of layers in ARCHITECTURE.md, never down.
    depguard:
      rules:
        no-io:
          files: ["!$test", "**/internal/{calllog,canary,layout,paper,secret,stats,trace,wire,analysis,classify,forensics,record,summary,verdict}/**"]
          deny:
            - {pkg: os, desc: the vocabulary and the judgement do no I/O}
        above-judgement:
          files: ["!$test", "**/internal/{calllog,canary,layout,paper,secret,stats,trace,wire}/**"]
          deny:
            - {pkg: killchain/internal/analysis, desc: &judgement it is in the lower layer "judgement"}
            - {pkg: killchain/internal/classify, desc: *judgement}
            - {pkg: killchain/internal/forensics, desc: *judgement}
            - {pkg: killchain/internal/record, desc: *judgement}
            - {pkg: killchain/internal/summary, desc: *judgement}
            - {pkg: killchain/internal/verdict, desc: *judgement}
        above-parts:
          files: ["!$test", "**/internal/{calllog,canary,layout,paper,secret,stats,trace,wire,analysis,classify,forensics,record,summary,verdict}/**"]
          deny:
            - {pkg: killchain/internal/control, desc: &parts it is in the lower layer "parts"}
            - {pkg: killchain/internal/defense, desc: *parts}
            - {pkg: killchain/internal/htmltext, desc: *parts}
            - {pkg: killchain/internal/input, desc: *parts}
            - {pkg: killchain/internal/inspect, desc: *parts}
            - {pkg: killchain/internal/llm, desc: *parts}
            - {pkg: killchain/internal/outbound, desc: *parts}
            - {pkg: killchain/internal/pdf, desc: *parts}
            - {pkg: killchain/internal/program, desc: *parts}
            - {pkg: killchain/internal/proxy, desc: *parts}
            - {pkg: killchain/internal/scenario, desc: *parts}
            - {pkg: killchain/internal/speech, desc: *parts}
            - {pkg: killchain/internal/store, desc: *parts}
            - {pkg: killchain/internal/surface, desc: *parts}
        above-sources:
          files: ["!$test", "**/internal/{calllog,canary,layout,paper,secret,stats,trace,wire,analysis,classify,forensics,record,summary,verdict,control,defense,htmltext,input,inspect,llm,outbound,pdf,program,proxy,scenario,speech,store,surface}/**"]
          deny:
            - {pkg: killchain/internal/ingest, desc: &sources it is in the lower layer "sources"}
            - {pkg: killchain/internal/probe, desc: *sources}
            - {pkg: killchain/internal/sandbox, desc: *sources}
        above-planning:
          files: ["!$test", "**/internal/{calllog,canary,layout,paper,secret,stats,trace,wire,analysis,classify,forensics,record,summary,verdict,control,defense,htmltext,input,inspect,llm,outbound,pdf,program,proxy,scenario,speech,store,surface,ingest,probe,sandbox}/**"]
          deny:
            - {pkg: killchain/internal/advise, desc: &planning it is in the lower layer "planning"}
            - {pkg: killchain/internal/cluster, desc: *planning}
            - {pkg: killchain/internal/experiment, desc: *planning}
        above-faces:
          files: ["!$test", "**/internal/{calllog,canary,layout,paper,secret,stats,trace,wire,analysis,classify,forensics,record,summary,verdict,control,defense,htmltext,input,inspect,llm,outbound,pdf,program,proxy,scenario,speech,store,surface,ingest,probe,sandbox,advise,cluster,experiment}/**"]
          deny:
            - {pkg: killchain/internal/cli, desc: &faces it is in the lower layer "faces"}
            - {pkg: killchain/internal/htmlreport, desc: *faces}
            - {pkg: killchain/internal/report, desc: *faces}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
