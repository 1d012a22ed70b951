package experiment

import (
	"slices"
	"strings"
	"sync"

	"killchain/internal/defense"
	"killchain/internal/input"
	"killchain/internal/trace"
	"killchain/internal/wire"
)

// A Stopped is a model, a guard, the transcriber or the way to the workers, whose every call would fail.
type Stopped struct {
	Name    string
	NamedAt input.Place
	Fault   *wire.Fault
}

const (
	transcriberName = "the transcriber"
	everything      = "the experiment"
)

// stops is all that has been stopped.
type stops struct{ byName sync.Map }

func (s *stops) add(stopped Stopped) { s.byName.LoadOrStore(stopped.Name, stopped) }

func (s *stops) has(name string) bool {
	_, stopped := s.byName.Load(name)
	return stopped
}

func (s *stops) list() []Stopped {
	var all []Stopped
	for _, stopped := range s.byName.Range {
		all = append(all, stopped.(Stopped))
	}
	slices.SortFunc(all, func(a, b Stopped) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// noteServices stops a guard, the transcriber or a program's model that a run
// found dead. A model that killchain calls is stopped sooner, by its meter.
func (s *stops) noteServices(t trace.Trace, c config) {
	for _, e := range t.Events {
		switch {
		case e.Fault == nil || !e.Fault.StopsModel():
		case e.Kind == trace.Fault && t.Observed != nil:
			agent := t.Agents[slices.IndexFunc(t.Agents, func(a trace.Agent) bool { return a.Name == e.Agent })]
			s.add(Stopped{Name: agent.Model, Fault: e.Fault})
		case e.Kind == trace.Unplanted:
			s.add(Stopped{transcriberName, c.at("transcriber"), e.Fault})
		case e.Inspection != nil && c.Guards[guardName(e.Inspection.Defense)].At != "":
			name := guardName(e.Inspection.Defense)
			s.add(Stopped{"guard " + name, c.at("guards", name), e.Fault})
		}
	}
}

// blocks reports whether the cell's runs need something that has been stopped.
func (s *stops) blocks(c *cell) bool {
	return s.has(everything) || c.app != nil && len(s.list()) > 0 || c.app == nil && needsSpeech(c.scenario) && s.has(transcriberName) ||
		slices.ContainsFunc(c.uses(), func(m *model) bool { return s.has(m.ref) }) ||
		slices.ContainsFunc(c.guards, func(g defense.Guard) bool { return s.has("guard " + guardName(g.Name)) })
}

// guardName is a defense's name without its point.
func guardName(placed string) string {
	name, _, _ := strings.Cut(placed, "@")
	return name
}
