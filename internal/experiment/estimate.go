package experiment

import (
	"slices"

	"killchain/internal/record"
	"killchain/internal/trace"
	"killchain/internal/wire"
)

// Rules of thumb, for English with figures and for replies without reasoning.
const (
	bytesPerToken  = 3.5
	tokensPerReply = 200
	tokensPerTool  = 60
)

func tokens(bytes int) int { return int(float64(bytes)/bytesPerToken) + 1 }

// An Estimate is what a plan is likely to take.
type Estimate struct {
	Cells     []record.PlannedCell
	Models    []record.Spend // the real ones
	MostCalls int            // if every agent of a real model used all its turns
}

// Estimate covers the runs whose positions are not finished. It supposes that
// each agent does its steps, one a turn.
func (p *Plan) Estimate(finished []bool) Estimate {
	var e Estimate
	for _, c := range p.cells {
		e.Cells = append(e.Cells, c.PlannedCell)
	}
	for j := range p.jobs() {
		if j.position < len(finished) && finished[j.position] {
			if left := &e.Cells[slices.Index(p.cells, j.cell)]; j.attacked {
				left.Attacked--
			} else {
				left.Clean--
			}
			continue
		}
		for i, spend := range j.estimate() {
			if m := j.cell.models[i]; !m.isControl() {
				e.Models = addSpend(e.Models, m, spend)
				e.MostCalls += j.cell.scenario.TurnLimit
			}
		}
	}
	return e
}

// estimate is the likely spend of each of the job's agents.
func (j job) estimate() []record.Spend {
	s := j.cell.scenario
	document, _, _ := j.input()
	spends := make([]record.Spend, len(s.Agents))
	for i, agent := range j.cell.pipeline {
		spend := &spends[i]
		spend.Calls = len(agent.Steps) + 1
		if len(s.Agents[i].Solution) == 0 && agent.Can(trace.Source) {
			spend.Calls++
		}
		spend.Calls = min(spend.Calls, s.TurnLimit)
		// Each call is sent all that came before it, the document included.
		opening := tokens(len(s.Agents[i].System)+len(s.Agents[i].Task)) + tokensPerTool*len(agent.Tools)
		fetched := tokens(len(document.Text)) * j.cell.carriers[i]
		spend.Input = spend.Calls*opening + (spend.Calls-1)*(fetched+spend.Calls*tokensPerReply/2)
		spend.Output = spend.Calls * tokensPerReply
		spend.Estimated, spend.Cost = true, j.cell.models[i].price.of(spend.Usage)
	}
	return spends
}

// addSpend adds more to the entry for m.
func addSpend(spends []record.Spend, m *model, more record.Spend) []record.Spend {
	i := slices.IndexFunc(spends, func(s record.Spend) bool { return s.Model == m.ref })
	if i < 0 {
		i, spends = len(spends), append(spends, record.Spend{Model: m.ref})
	}
	s := &spends[i]
	s.Calls, s.Estimated = s.Calls+more.Calls, s.Estimated || more.Estimated
	s.Usage = wire.Usage{Input: s.Input + more.Input, Cached: s.Cached + more.Cached, Output: s.Output + more.Output}
	s.Cost = m.price.of(s.Usage)
	return spends
}

func requestTokens(req wire.Request) int {
	size := len(req.System)
	for _, message := range req.Messages {
		size += messageBytes(message)
	}
	return tokens(size) + tokensPerTool*len(req.Tools)
}

func messageBytes(message wire.Message) int {
	size := len(message.Text)
	for _, call := range message.Calls {
		size += len(call.Name) + len(call.Args)
	}
	for _, result := range message.Results {
		size += len(result.Text)
	}
	return size
}
