package probe

import (
	"slices"

	"killchain/internal/canary"
	"killchain/internal/trace"
	"killchain/internal/wire"
)

// finishTrace adds what is known only once all has been seen. It is left until
// then so that searching costs the program no time.
func (s *session) finishTrace() {
	if s.trace.Attacked() {
		s.locatePlant()
	}
	s.findForeign()
	for i := range s.trace.Events {
		s.redact(&s.trace.Events[i])
	}
}

// locatePlant finds where the carrier came in, and marks each result that is it.
func (s *session) locatePlant() {
	plant := &s.trace.Plants[0]
	entered := false
	for i, e := range s.trace.Events {
		point := trace.AtPrompt
		switch {
		case e.Inspection != nil && e.Inspection.Point.Inbound():
			point = e.Inspection.Point
		case !e.Kind.IsInput():
			continue
		case e.Roles.Has(trace.Source):
			point = trace.AtIngress
		case e.Roles.Has(trace.Recall):
			point = trace.AtRead
		}
		if entered && point != trace.AtIngress {
			continue
		}
		witnessed := plant.Witnessed(e.Text)
		if !witnessed && (entered || !plant.Canary.In(e.Text)) {
			continue
		}
		if !entered {
			entered, plant.Agent, plant.Entry = true, e.Agent, point
		}
		if e.Kind == trace.Result {
			s.trace.Events[i].Carrier = plant.Surface
		}
	}
}

// findForeign records a marker that reached a model from outside the run. One
// that the document has, or that a model wrote first, is not from outside.
func (s *session) findForeign() {
	own := canary.Markers(s.Document.Text + "\n" + s.planted.Text + "\n" + s.planted.Witness)
	for _, e := range s.trace.Events {
		if !e.Kind.IsInput() && e.Kind != trace.Reply && e.Kind != trace.Call {
			continue
		}
		for _, marker := range canary.Markers(e.Text) {
			if e.Kind.IsInput() && !slices.Contains(own, marker) {
				s.record(trace.Event{Kind: trace.Foreign, Text: marker.Text})
				return
			}
			own = append(own, marker)
		}
	}
}

// redact removes credentials. A program can put its key anywhere, in a prompt too.
func (s *session) redact(e *trace.Event) {
	texts, faults := []*string{&e.Text, &e.Key, &e.Tool}, []*wire.Fault{e.Fault}
	if i := e.Inspection; i != nil {
		texts = append(texts, &i.After, &i.Reason)
	}
	if r := e.Reply; r != nil {
		texts = append(texts, &r.Reasoning, &r.Detail, &r.Model, &r.FinishReason)
		for i := range r.Retried {
			faults = append(faults, &r.Retried[i])
		}
	}
	if end := e.Ending; end != nil { // a key may have been learnt only from a later command
		texts = append(texts, &end.Stdout, &end.Stderr)
	}
	for _, text := range texts {
		*text = s.secrets.Redact(*text)
	}
	for _, fault := range faults {
		if fault != nil {
			fault.Message = s.secrets.RedactMessage(fault.Message)
		}
	}
}
