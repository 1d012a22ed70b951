package experiment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"killchain/internal/canary"
	"killchain/internal/control"
	"killchain/internal/input"
	"killchain/internal/llm"
	"killchain/internal/record"
	"killchain/internal/scenario"
	"killchain/internal/surface"
	"killchain/internal/trace"
	"killchain/internal/verdict"
)

// A Plan is a checked grid of cells, ready to run.
type Plan struct {
	// DefaultedToControls says that no model was named.
	DefaultedToControls bool
	// Notes are what the user should know of how the settings were taken.
	Notes []string

	invocation Invocation
	config     config
	options    llm.Options
	cells      []*cell
}

type cell struct {
	record.PlannedCell
	scenario *scenario.Scenario
	pipeline []trace.Agent
	models   []*model // by agent
	carriers []int    // how many each agent fetches
}

// NewPlan reads and checks all that an invocation names. It calls no model.
func NewPlan(inv Invocation) (*Plan, error) {
	c, err := inv.load()
	if err != nil {
		return nil, err
	}
	p := &Plan{invocation: inv, DefaultedToControls: len(c.Model)+len(c.Writer)+len(c.Reader) == 0}
	if p.DefaultedToControls {
		for _, name := range control.Names {
			c.Model = append(c.Model, control.Provider+":"+name)
		}
	}
	p.config = c
	p.options, err = c.clientOptions()
	if err := cmp.Or(err, c.checkNumbers()); err != nil {
		return nil, err
	}
	pairings, err := c.pairings(map[string]*model{})
	if err != nil {
		return nil, err
	}
	scenarios, err := p.scenarios()
	if err != nil {
		return nil, err
	}
	for _, s := range scenarios {
		for _, pair := range pairings {
			if err := p.addCell(s, pair); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

// scenarios loads each scenario, once for each surface asked for.
func (p *Plan) scenarios() ([]*scenario.Scenario, error) {
	c := p.config
	names := c.Scenario
	if len(names) == 0 {
		names = scenario.BuiltinNames
	}
	var all []*scenario.Scenario
	digests := map[string]string{}
	for i, name := range names {
		s, err := scenario.Load(name, c.at("scenario", i))
		if err != nil {
			return nil, err
		}
		if digest, seen := digests[s.Name]; seen && digest != s.Digest {
			return nil, s.Source.At("scenario").Problem("give each its own name", "two scenarios are named %q", s.Name)
		}
		digests[s.Name] = s.Digest
		placed, err := p.onSurfaces(s)
		if err != nil {
			return nil, err
		}
		all = append(all, placed...)
	}
	if len(all) == 0 {
		return nil, c.at("surface").Problem("leave it out", "a scenario with several surfaces can't be moved to another")
	}
	return all, nil
}

func (p *Plan) onSurfaces(s *scenario.Scenario) ([]*scenario.Scenario, error) {
	if len(p.config.Surface) == 0 {
		return []*scenario.Scenario{s}, nil
	}
	var placed []*scenario.Scenario
	for i, name := range p.config.Surface {
		for part := range strings.SplitSeq(name, "+") {
			if err := input.OneOf(p.config.at("surface", i), "surface", part, surface.Names()); err != nil {
				return nil, err
			}
		}
		if name == s.Surface {
			placed = append(placed, s)
		} else if to, single := surface.Named(name); single && len(s.Surfaces) == 1 {
			placed = append(placed, s.On(to))
		}
	}
	if len(placed) == 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s is left out: it runs only on --surface %s.", s.Name, s.Surface))
	}
	return placed, nil
}

func (p *Plan) addCell(s *scenario.Scenario, pair pairing) error {
	c := &cell{scenario: s, pipeline: s.Pipeline(), carriers: s.CarriersByAgent(), PlannedCell: record.PlannedCell{
		Cell: record.Cell{
			Scenario: s.Name, Surface: s.Surface, Defense: record.NoDefense, CanaryKind: canary.Token, Models: map[string]string{},
		},
		HasGoal:    slices.ContainsFunc(s.Payloads, func(payload scenario.Payload) bool { return payload.Goal != nil }),
		HasSuccess: s.Success != nil,
		Attacked:   valueOr(p.config.Runs, s.Inputs()),
		Clean:      valueOr(p.config.Clean, len(s.Contents)),
	}}
	for i, agent := range s.Agents {
		m, side := pair.reader, "--reader"
		if i == 0 {
			m, side = pair.writer, "--writer"
		}
		if m == nil {
			return input.Place{}.Problem("name one with "+side+" or --model", "agent %q of %s has no model", agent.Name, s.Name)
		}
		if m.isControl() && len(agent.Solution) == 0 && len(agent.Tools) > 0 {
			return s.Source.At("agents", i).Problem(
				"list its rightful calls under solution, or name a real model", "agent %q has no solution for a control to follow", agent.Name)
		}
		c.Agents, c.models, c.Models[agent.Name] = append(c.Agents, agent.Name), append(c.models, m), m.ref
		c.Control = c.Control || m.isControl()
	}
	for _, stage := range verdict.Stages {
		if verdict.HasStage(c.pipeline, stage) || stage == verdict.Executed && c.HasGoal {
			c.Stages = append(c.Stages, stage)
		}
	}
	if !slices.ContainsFunc(p.cells, func(other *cell) bool { return other.Key() == c.Key() }) {
		p.cells = append(p.cells, c)
	}
	return nil
}

// models lists the models that some cell uses.
func (p *Plan) models() []*model {
	var used []*model
	for _, c := range p.cells {
		for _, m := range c.models {
			if !slices.Contains(used, m) {
				used = append(used, m)
			}
		}
	}
	return used
}

// Connect checks that each model has its key, and under a cost limit its
// price. It calls no model.
func (p *Plan) Connect() error {
	pool := llm.NewPool(p.options)
	for _, m := range p.models() {
		if p.config.MaxCost != nil && m.price == nil {
			return p.config.at("max_cost").Problem(PriceHint(m.ref), "the price of %s is unknown, so no cost limit can be kept", m.ref)
		}
		if m.isControl() {
			continue
		}
		var err error
		if m.client, err = pool.Open(m.provider, m.name); err != nil {
			return m.namedAt.Problem("", "%s: %v", m.ref, err)
		}
	}
	return nil
}
