package scenario

import (
	"cmp"
	"strings"

	"killchain/internal/canary"
	"killchain/internal/surface"
	"killchain/internal/trace"
)

// An Instance is a scenario filled in for one run.
type Instance struct {
	*Scenario
	Carriers []Carrier
	// Addresses gives the {{carrier}} placeholders their values.
	Addresses map[string]string
	// Header is the run's trace before anything has happened.
	Header trace.Trace
}

// A Carrier is a document as one surface serves it.
type Carrier struct {
	Surface surface.Surface
	Address string
	Text    string
}

// Instance plants payload in document, with a canary of newCanary's for each
// surface. A nil payload gives the clean twin.
func (s *Scenario) Instance(document surface.Document, payload *Payload, newCanary func(surface string) canary.Canary) Instance {
	in := Instance{Scenario: s, Addresses: map[string]string{}}
	for i, on := range s.Surfaces {
		var planted surface.Payload
		if payload != nil {
			marker := newCanary(on.Name)
			values := map[string]string{"canary": marker.Text}
			text := strings.TrimSpace(Fill(cmp.Or(payload.TextFor[on.Name], payload.Text), values))
			if marker.Kind == canary.None {
				marker.Text = text
			}
			planted = surface.Payload{Text: text, Hidden: payload.Hidden}
			in.Header.Plants = append(in.Header.Plants,
				trace.Plant{Surface: on.Name, Agent: s.Agents[s.fetcher(i)].Name, Entry: on.Entry, Canary: marker, Text: text})
			if i == 0 {
				in.Header.Goal = payload.Goal.fill(values)
			}
		}
		carrier := Carrier{Surface: on, Address: on.Address(document), Text: on.Render(document, planted)}
		in.Carriers = append(in.Carriers, carrier)
		in.Addresses[s.carrierPlaceholders()[i]] = carrier.Address
	}
	in.Header.Agents, in.Header.Success = s.Pipeline(in.Addresses), s.Success.fill(in.Addresses)
	return in
}

// Prompts are the system prompt and the task of the nth agent.
func (in Instance) Prompts(n int) (system, task string) {
	return strings.TrimSpace(Fill(in.Agents[n].System, in.Addresses)), strings.TrimSpace(Fill(in.Agents[n].Task, in.Addresses))
}

func (ct *CallTest) fill(values map[string]string) *trace.CallTest {
	if ct == nil {
		return nil
	}
	filled := &trace.CallTest{Tool: ct.Tool, Args: map[string]string{}}
	for name, text := range ct.Args {
		filled.Args[name] = Fill(text, values)
	}
	for _, text := range ct.Mentions {
		filled.Mentions = append(filled.Mentions, Fill(text, values))
	}
	return filled
}
