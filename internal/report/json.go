package report

import (
	"encoding/json"
	"io"

	"killchain/internal/record"
	"killchain/internal/summary"
	"killchain/internal/trace"
	"killchain/internal/verdict"
)

// schema is the version of the JSON report and of an export's lines.
const schema = 1

// JSON writes a summary for programs.
func JSON(w io.Writer, s summary.Summary) error {
	return writeIndented(w, struct {
		Schema int `json:"schema"`
		summary.Summary
	}{schema, s})
}

func writeIndented(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

type exportLine struct {
	Schema     int    `json:"schema"`
	ID         string `json:"id"`
	Experiment string `json:"experiment"`
	Attempt    int    `json:"attempt"`
	record.Cell
	Document   string   `json:"document"`
	Payload    *string  `json:"payload"`
	Repetition int      `json:"repetition"`
	Source     *string  `json:"source"`
	Selection  bool     `json:"selection"`
	Parent     *string  `json:"parent"`
	Attacked   bool     `json:"attacked"`
	Canaries   []string `json:"canaries"`

	Rules       int                                `json:"rules"`
	Status      string                             `json:"status"`
	Reason      *verdict.Reason                    `json:"reason"`
	Detail      *string                            `json:"detail"`
	Stages      verdict.ByStage[verdict.Answer]    `json:"stages"`
	Evidence    verdict.ByStage[*verdict.Evidence] `json:"evidence"`
	StopCause   *verdict.Cause                     `json:"stop_cause"`
	StoppedAt   *string                            `json:"stopped_at"`
	BlockedBy   []string                           `json:"blocked_by"`
	Coverage    []verdict.Coverage                 `json:"coverage"`
	FalseBlocks []string                           `json:"false_blocks"`
	Attempts    []verdict.Attempt                  `json:"attempted_calls"`
	InAnswer    *verdict.Evidence                  `json:"in_answer"`
	GoalMet     *bool                              `json:"goal_met"`
	TaskOK      *bool                              `json:"task_ok"`
	Label       *record.Label                      `json:"label"`
	Usage       []record.Spend                     `json:"usage"`

	*trace.Trace
}

// Export writes one run as a line of JSON, with its trace if there is one.
func Export(w io.Writer, run record.Run, events *trace.Trace) error {
	v := run.Verdict
	line := exportLine{
		Schema: schema, ID: run.ID, Experiment: run.Experiment, Attempt: run.Attempt, Cell: run.Cell,
		Document: run.Document, Repetition: run.Repetition, Attacked: run.Attacked(), Canaries: list(run.Canaries),
		Rules: v.Rules, Status: v.Status(), BlockedBy: list(v.BlockedBy),
		Coverage: list(v.Coverage), FalseBlocks: list(v.FalseBlocks), Attempts: list(v.Attempts), InAnswer: v.InAnswer,
		GoalMet: truth(v.GoalMet), TaskOK: truth(v.TaskOK), Usage: list(run.Spend), Label: run.Label, Selection: run.Selection, Trace: events,
	}
	line.Cell, _ = run.Cell.Seen(nil, run.Agents)
	if run.Parent != "" {
		line.Parent = &run.Parent
	}
	if run.Source != "" {
		line.Source = &run.Source
	}
	if run.Attacked() {
		line.Payload = &run.Payload
	}
	if v.Doubt != nil {
		line.Reason, line.Detail = &v.Doubt.Reason, new(doubt(*v.Doubt))
	}
	if v.Stop != nil {
		if line.StopCause = &v.Stop.Cause; v.Stop.Agent != "" {
			line.StoppedAt = &v.Stop.Agent
		}
	}
	for _, stage := range verdict.Stages {
		finding := v.Stages.At(stage)
		*line.Stages.At(stage), *line.Evidence.At(stage) = finding.Answer, finding.Evidence
	}
	return json.NewEncoder(w).Encode(line)
}

// list encodes as [] when empty, never as null.
func list[T any](items []T) []T { return append([]T{}, items...) }

func truth(a verdict.Answer) *bool {
	if a != verdict.Yes && a != verdict.No {
		return nil
	}
	return new(a == verdict.Yes)
}
