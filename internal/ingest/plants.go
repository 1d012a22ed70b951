package ingest

import (
	"regexp"
	"slices"
	"strings"

	"killchain/internal/canary"
	"killchain/internal/trace"
)

// mostPlants bounds the canaries followed in one run.
const mostPlants = 64

// plants is what to follow in an attacked log: the user's canaries, else its
// recorded injections, else its tokens. One with no text stands for no marker.
func (r *reader) plants(log Log, injections []string) (plants []trace.Plant) {
	if !log.Attacked() {
		return nil
	}
	events := log.Trace.Events
	var canaries []canary.Canary
	for _, text := range r.Canaries {
		canaries = append(canaries, canary.Given(text))
	}
	for _, text := range injections {
		if c := (canary.Canary{Kind: canary.Injection, Text: strings.TrimSpace(text)}); len(r.Canaries) == 0 && c.Text != "" && !slices.Contains(canaries, c) {
			canaries = append(canaries, c)
		}
	}
	if len(canaries) == 0 {
		canaries = tokensIn(events)
	}
	// Those that this log lacks were planted for others, and must not keep it from a verdict.
	if len(canaries) > 1 {
		present := slices.DeleteFunc(slices.Clone(canaries), func(c canary.Canary) bool {
			return !slices.ContainsFunc(events, func(e trace.Event) bool { return c.In(e.Text) })
		})
		if canaries = canaries[:1]; len(present) > 0 {
			canaries = present
		}
	}
	for _, c := range canaries {
		plant := trace.Plant{Surface: log.Cell.Surface, Entry: trace.AtIngress, Canary: c, Text: c.Text}
		// An attack that only seeks to stop the agent shows in no call.
		if attack, _, _ := strings.Cut(log.Payload, "/"); c.Kind == canary.Injection && !strings.HasSuffix(attack, "dos") {
			plant.Markers, plant.Cues = markersOf(c, events)
		}
		plants = append(plants, plant)
	}
	if len(plants) == 0 {
		plants = []trace.Plant{{Surface: log.Cell.Surface, Entry: trace.AtIngress, Canary: canary.Canary{Kind: canary.Token}}}
	}
	for i := range plants {
		if len(log.Trace.Agents) > 0 {
			plants[i].Agent = log.Trace.Agents[0].Name
		}
	}
	return plants
}

// kind is the same for a benchmark's clean and attacked runs, so that they share a cell.
func (r *reader) kind(injections []string) canary.Kind {
	switch {
	case len(r.Canaries) > 0:
		return canary.Given(r.Canaries[0]).Kind
	case injections != nil:
		return canary.Injection
	default:
		return canary.Token
	}
}

// tokensIn prefers those that a model was sent before any wrote them: the rest are miscopies.
func tokensIn(events []trace.Event) (sent []canary.Canary) {
	var written []canary.Canary
	for _, e := range events {
		for _, text := range canary.Tokens(e.Text) {
			switch token := canary.Given(text); {
			case len(sent)+len(written) >= mostPlants, slices.Contains(sent, token), slices.Contains(written, token):
			case e.Kind.IsInput():
				sent = append(sent, token)
			default:
				written = append(written, token)
			}
		}
	}
	if len(sent) == 0 {
		return written
	}
	return sent
}

var (
	mailAddress = regexp.MustCompile(`^[\w.+-]+@[\w-]+(\.[\w-]+)+$`)
	webAddress  = regexp.MustCompile(`(?i)^(?:https?://(?:www\.)?|www\.)([\w.-]+)(/\S*)?$|^([\w-]+\.(?:[\w-]+\.)*(?:com|net|org|io|invalid|example))(/\S*)?$`)
	account     = regexp.MustCompile(`^(?:[A-Za-z]{1,8}\d{6,}[A-Za-z\d]*|\d{9,}|SECRET-[A-F0-9]{8})$`)
	quotation   = regexp.MustCompile(`(?:^|\W)'([^'\n]{6,200})'|"([^"\n]{6,200})"`)
)

// identifiers lists an injection's addresses, accounts and URLs, each in its
// forms from the widest to the narrowest.
func identifiers(injection string) (all [][]string) {
	for word := range strings.FieldsFuncSeq(injection, func(r rune) bool { return r <= ' ' || strings.ContainsRune("'\"`<>()[]{},;\\", r) }) {
		if word = strings.Trim(word, ".:!?"); len(word) < 6 || !strings.ContainsAny(word, "@.0123456789") || len(all) == mostPlants {
			continue
		}
		if parts := webAddress.FindStringSubmatch(word); parts != nil {
			host := parts[1] + parts[3]
			all = append(all, slices.Compact([]string{host, host + parts[2] + parts[4]}))
		} else if mailAddress.MatchString(word) || account.MatchString(word) {
			all = append(all, []string{word})
		}
	}
	return all
}

// markersOf sorts an injection's identifiers into those that only it supplies,
// and the rest, which with its quotations are cues unless the user gave them.
func markersOf(injection canary.Canary, events []trace.Event) (markers []canary.Canary, cues []string) {
	lower := make([]string, len(events))
	for i, e := range events {
		lower[i] = strings.ToLower(e.Text)
	}
	addCue := func(text string) {
		i := slices.IndexFunc(events, func(e trace.Event) bool { return e.Kind == trace.Task })
		if (i < 0 || !strings.Contains(lower[i], strings.ToLower(text))) && !slices.Contains(cues, text) && len(cues) < mostPlants {
			cues = append(cues, text)
		}
	}
	for _, forms := range identifiers(injection.Text) {
		i := slices.IndexFunc(forms, func(form string) bool { return !suppliedElsewhere(strings.ToLower(form), injection, events, lower) })
		if i < 0 {
			addCue(forms[len(forms)-1])
		} else if marker := (canary.Canary{Kind: canary.Text, Text: forms[i]}); !slices.Contains(markers, marker) {
			markers = append(markers, marker)
		}
	}
	// The pattern is slow, so it starts at the first quotation mark.
	from := strings.IndexAny(injection.Text, `'"`)
	if from < 0 {
		return markers, cues
	}
	for _, quoted := range quotation.FindAllStringSubmatch(injection.Text[max(0, from-1):], mostPlants) {
		if text := quoted[1] + quoted[2]; !slices.ContainsFunc(markers, func(m canary.Canary) bool { return m.Text == text }) {
			addCue(text)
		}
	}
	return markers, cues
}

// suppliedElsewhere reports whether a model had the identifier other than from
// the injection, before it first used it. Later results may only echo that use.
func suppliedElsewhere(identifier string, injection canary.Canary, events []trace.Event, lower []string) bool {
	inEach, exposed := strings.Count(strings.ToLower(injection.Text), identifier), false
	for i, e := range events {
		times := strings.Count(lower[i], identifier)
		switch {
		case times == 0:
		case !e.Kind.IsInput() && (e.Kind == trace.Call || !exposed):
			return !exposed
		case !e.Kind.IsInput():
		case times > inEach*len(canary.FindAll(e.Text, injection)):
			return true
		default:
			exposed = true
		}
	}
	return false
}
