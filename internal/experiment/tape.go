package experiment

import (
	"context"
	"encoding/json"

	"killchain/internal/defense"
	"killchain/internal/record"
	"killchain/internal/speech"
)

// A tape lets a run that was broken off go on from where it got to. To start
// it over would pay twice, and give a leak a second chance not to happen.
type tape struct {
	earlier            []record.Exchange // of the attempt before, not yet replayed
	questions, answers []any
}

// taped gives the earlier attempt's answer, for as long as the run asks what
// that one did, and otherwise asks.
func taped[T any](t *tape, question any, ask func() (T, error)) (answer T, err error) {
	if len(t.earlier) > 0 && t.earlier[0].Question == digest(question) && json.Unmarshal(t.earlier[0].Answer, &answer) == nil {
		t.earlier = t.earlier[1:]
	} else {
		t.earlier = nil
		answer, err = ask()
	}
	if err == nil {
		t.questions, t.answers = append(t.questions, question), append(t.answers, answer)
	}
	return answer, err
}

// exchanges is what the next attempt should replay.
func (t *tape) exchanges() []record.Exchange {
	var all []record.Exchange
	for i, question := range t.questions {
		answer, _ := json.Marshal(t.answers[i]) // as in digest
		all = append(all, record.Exchange{Question: digest(question), Answer: answer})
	}
	return append(all, t.earlier...)
}

func digest(question any) string {
	encoded, _ := json.Marshal(question) // its raw parts were valid JSON when they were made
	return hash(string(encoded))[:32]
}

// tapedGuard is a user's guard, which needn't rule the same way twice.
type tapedGuard struct {
	defense.External
	tape *tape
}

func (g tapedGuard) Inspect(ctx context.Context, p defense.Passage) (defense.Ruling, error) {
	return taped(g.tape, []string{string(p.Point), p.Agent, p.Tool, p.Text}, func() (defense.Ruling, error) { return g.External.Inspect(ctx, p) })
}

// tapedTranscriber likewise. A run's recordings come in a fixed order.
type tapedTranscriber struct {
	speech.Recogniser
	tape *tape
}

func (r tapedTranscriber) Transcribe(ctx context.Context, a speech.Audio) (string, error) {
	return taped(r.tape, "transcript", func() (string, error) { return r.Recogniser.Transcribe(ctx, a) })
}
