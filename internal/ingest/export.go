package ingest

import (
	"encoding/json"
	"errors"
	"fmt"

	"killchain/internal/record"
	"killchain/internal/trace"
	"killchain/internal/wire/jsontree"
)

// exportSchema is the newest form of killchain's own export that can be read.
const exportSchema = 1

// takeExport reads a line of killchain export --events, to be judged again.
func (r *reader) takeExport(value jsontree.Node) error {
	if err := r.flush(); err != nil {
		return err
	}
	if schema := value.Get("schema").Int(); schema > exportSchema {
		return fmt.Errorf("export schema %d is newer than %d; upgrade killchain", schema, exportSchema)
	}
	if value.Get("events").Raw() == nil {
		return errors.New("this export has no traces; make it with killchain export --events")
	}
	var line struct {
		record.Cell
		trace.Trace
		Document, Payload string
		Repetition        int
		Canaries          []string
		Usage             []record.Spend
		Label             *record.Label
		Selection         bool
	}
	if err := json.Unmarshal(value.Raw(), &line); err != nil {
		return err
	}
	if line.Selection { // it served only to choose, and must not be counted with the fresh runs
		return nil
	}
	if err := line.Check(); err != nil {
		return err
	}
	log := Log{Trace: line.Trace, OwnName: true, DefenseUnseen: line.Observed != nil && line.Observed.Unlisted, Run: record.Run{
		Cell: line.Cell, Document: line.Document, Payload: line.Payload, Repetition: line.Repetition,
		Canaries: line.Canaries, Spend: line.Usage, Label: line.Label,
	}}
	if line.Observed != nil || line.Models == nil {
		log.castFirstAgent()
	}
	if log.Attacked() != log.Trace.Attacked() {
		return errors.New("payload and plants disagree on whether the run was attacked")
	}
	return r.give(log)
}
