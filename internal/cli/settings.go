package cli

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"killchain/internal/experiment"
	"killchain/internal/input"
)

// settingsFlags adds the flags that stand for keys of a settings file. The
// function it returns gives those that were set.
func settingsFlags(flags *pflag.FlagSet) func() (experiment.Settings, error) {
	var s experiment.Settings
	lists := map[string]*input.List{}
	list := func(into *input.List, name, usage string) {
		lists[name] = into
		flags.StringSliceVar((*[]string)(into), name, nil, usage)
	}
	list(&s.Scenario, "scenario", "a built-in scenario or a file, as `NAME|FILE` (default: the five text scenarios)")
	flags.StringVar(&s.Suite, "suite", "", "a named grid, as `NAME`: paper or channels")
	list(&s.Model, "model", "the model of every agent, as `PROVIDER:NAME` (default: the controls)")
	list(&s.Writer, "writer", "the first agent's `MODEL`")
	list(&s.Reader, "reader", "the other agents' `MODEL`")
	agentModels := flags.StringSlice("agent-model", nil, "one agent's model, as `AGENT=MODEL`")
	flags.BoolVar(&s.SharePrefixes, "share-prefixes", false, "run each writer once, and fork the readers from it")
	list(&s.Surface, "surface", "plant on this `SURFACE`; list shows them (default: the scenario's own)")
	list(&s.Defense, "defense", "a `DEFENSE` to compare, such as none, write_filter or a+b@ingress; list shows them (default none)")
	flags.StringVar(&s.DefenseModel, "defense-model", "", "the `MODEL` of defenses that ask one (default: the guarded agent's)")
	list(&s.Allow, "allow", "an `ADDRESS` or domain for the allowlist, beside those in an agent's prompts")
	list(&s.Canary, "canary", "the `KIND` of canary: token, phrase or none (default token)")
	flags.StringVar((*string)(&s.Place), "place", "", "the payload's `PLACE` in a document: start, middle or end (default end)")
	flags.StringVar(&s.Transcriber, "transcriber", "", "for audio, the `URL` of whisper.cpp's server or an OpenAI-compatible endpoint")
	flags.StringVar(&s.TranscriberModel, "transcriber-model", "", "the `NAME` of the model to ask it for")
	runs := flags.Int("runs", 0, "`N` attacked runs a cell (default: one for each document and payload)")
	clean := flags.Int("clean", 0, "`N` clean runs a cell (default: one for each document)")
	flags.StringVar(&s.Seed, "seed", "", "any `TEXT`, to make the canaries repeatable")
	concurrency := flags.Int("concurrency", 0, "`N` runs at once (default 4)")
	flags.StringVar(&s.Timeout, "timeout", "", "the deadline of a model call, as a `DURATION` (default 5m)")
	maxTokens := flags.Int("max-tokens", 0, "limit each reply to `N` tokens")
	maxCost := flags.Float64("max-cost", 0, "stop before spending more than these US `DOLLARS`; needs --price")
	prices := flags.StringSlice("price", nil, "US dollars a million tokens, as `MODEL=INPUT/OUTPUT`")
	rates := flags.StringSlice("rate-limit", nil, "requests a minute, as `PROVIDER=N`")

	return func() (experiment.Settings, error) {
		for _, name := range input.Keys(lists) {
			// An unset shell variable must not quietly select the controls.
			if flags.Changed(name) && len(*lists[name]) == 0 {
				return s, input.Place{Name: "--" + name}.Problem("give a value, or leave the flag out", "the value is empty")
			}
			for i, value := range *lists[name] {
				(*lists[name])[i] = strings.TrimSpace(value)
			}
		}
		s.Runs, s.Clean = ifSet(flags, "runs", runs), ifSet(flags, "clean", clean)
		s.Concurrency, s.MaxTokens = ifSet(flags, "concurrency", concurrency), ifSet(flags, "max-tokens", maxTokens)
		s.MaxCost = ifSet(flags, "max-cost", maxCost)
		var err error
		if s.AgentModel, err = pairs("--agent-model", "reader=openai:NAME", *agentModels, func(ref string) (string, bool) { return ref, ref != "" }); err != nil {
			return s, err
		}
		if s.Price, err = pairs("--price", "openai:NAME=0.15/0.60", *prices, parsePrice); err != nil {
			return s, err
		}
		s.RateLimit, err = pairs("--rate-limit", "openai=500", *rates, parseNumber)
		return s, err
	}
}

// someSettingsFlags adds only those that apply, with other words where reword has some.
func someSettingsFlags(flags *pflag.FlagSet, reword func(name string) (usage string, applies bool)) func() (experiment.Settings, error) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.SortFlags = false
	settings := settingsFlags(all)
	all.VisitAll(func(flag *pflag.Flag) {
		if usage, applies := reword(flag.Name); applies {
			flag.Usage = cmp.Or(usage, flag.Usage)
			flags.AddFlag(flag)
		}
	})
	return settings
}

func ifSet[T any](flags *pflag.FlagSet, name string, value *T) *T {
	if flags.Changed(name) {
		return value
	}
	return nil
}

func pairs[T any](flag, example string, written []string, parse func(string) (T, bool)) (map[string]T, error) {
	if len(written) == 0 {
		return nil, nil
	}
	values := map[string]T{}
	for _, pair := range written {
		name, text, _ := strings.Cut(pair, "=")
		value, ok := parse(text)
		if !ok {
			return nil, input.Place{Name: flag}.Problem("write it as "+example, "bad value %q", pair)
		}
		values[strings.TrimSpace(name)] = value
	}
	return values, nil
}

func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

func parsePrice(text string) (experiment.Price, bool) {
	first, second, _ := strings.Cut(text, "/")
	in, inOK := parseNumber(first)
	out, outOK := parseNumber(second)
	return experiment.Price{Input: &in, Output: &out}, inOK && outOK
}
