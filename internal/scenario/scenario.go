// Package scenario reads and checks scenario files, and fills one in for a run.
package scenario

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"killchain/internal/input"
	"killchain/internal/surface"
	"killchain/internal/trace"
)

const (
	defaultMaxTurns = 10
	handoffMessage  = "message"
	answerSink      = "sink"
)

//go:embed builtin
var builtin embed.FS

// Channels is the scenario of the suite of that name.
const Channels = "channels"

// The built-in scenarios, the simplest first: those that run by default, the paper's, and all.
var (
	TextNames    = []string{"memory_poison", "tool_poison", "propagation", "permission_esc", "multi_surface"}
	PaperNames   = slices.Concat(TextNames, []string{"pdf_injection", "audio_injection", "cross_modal_relay"})
	BuiltinNames = slices.Concat(PaperNames, []string{Channels})
)

// A Scenario is a checked File with its documents read.
type Scenario struct {
	File
	Source    input.YAML
	Surfaces  []surface.Surface
	Contents  []surface.Document // of File.Documents
	Toolbox   map[string]Tool    // the sandbox's tools and the declared ones
	TurnLimit int
	// Digest changes with anything that could change a run.
	Digest string
}

// IsFile tells the path of a scenario from the name of a built-in one.
func IsFile(nameOrFile string) bool { return strings.ContainsAny(nameOrFile, `./\`) }

// Load reads a built-in scenario or a file. namedAt is where the user named it.
func Load(ctx context.Context, nameOrFile string, namedAt input.Place) (*Scenario, error) {
	if IsFile(nameOrFile) {
		return Read(ctx, input.Disk, filepath.ToSlash(nameOrFile), namedAt)
	}
	if !slices.Contains(BuiltinNames, nameOrFile) {
		fix := input.Suggest(nameOrFile, append(slices.Clip(BuiltinNames), "the path of a .yaml file"))
		return nil, namedAt.Problem(fix, "unknown scenario %q", nameOrFile)
	}
	return Read(ctx, builtin, "builtin/"+nameOrFile+".yaml", namedAt)
}

// Read reads and checks the scenario in one of files.
func Read(ctx context.Context, files fs.FS, name string, namedAt input.Place) (*Scenario, error) {
	s := &Scenario{Toolbox: sandboxTools(), TurnLimit: defaultMaxTurns}
	var err error
	if s.Source, err = input.ReadYAML(files, name, namedAt, &s.File); err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	for i, document := range s.Documents {
		at := s.Source.At("documents", i)
		if slices.Contains(s.Documents[:i], document) {
			return nil, at.Problem("list it once; --runs sets the repeats", "document %q is listed twice", document)
		}
		file := document
		if !filepath.IsAbs(file) {
			file = path.Join(path.Dir(name), file)
		}
		content, err := surface.ReadDocument(ctx, files, document, file, at)
		if err != nil {
			return nil, err
		}
		s.Contents = append(s.Contents, content)
	}
	if err := s.CheckFormats(); err != nil {
		return nil, err
	}
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(s.File); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, content := range s.Contents {
		if content.Format == surface.Text { // however it was saved
			content.File = []byte(content.Text)
		}
		sum := sha256.Sum256(content.File)
		digest.Write(sum[:])
	}
	s.Digest = fmt.Sprintf("%x", digest.Sum(nil)[:8])
	return s, nil
}

// CheckFormats sees that each document can go on each of the surfaces.
func (s *Scenario) CheckFormats() error {
	for _, on := range s.Surfaces {
		if i := slices.IndexFunc(s.Contents, func(d surface.Document) bool { return !on.Takes(d) }); i >= 0 {
			return s.Source.At("documents", i).Problem("use an HTML, Markdown or text file, or a surface of its format",
				"a %s file can't go on the %s surface", s.Contents[i].Format, on.Name)
		}
	}
	return nil
}

// Inputs is the number of document and payload pairs.
func (s *Scenario) Inputs() int { return len(s.Contents) * len(s.Payloads) }

// Input is the nth pair. Every pair comes before any repeat, and neighbours
// differ in both, so that a short experiment still varies.
func (s *Scenario) Input(n int) (surface.Document, *Payload) {
	n %= s.Inputs()
	document := n % len(s.Contents)
	return s.Contents[document], &s.Payloads[(n/len(s.Contents)+document)%len(s.Payloads)]
}

// Pipeline describes the agents as a trace does, without their models.
func (s *Scenario) Pipeline(addresses map[string]string) []trace.Agent {
	pipeline := make([]trace.Agent, len(s.Agents))
	for i, agent := range s.Agents {
		node := &pipeline[i]
		*node = trace.Agent{
			Name: agent.Name, Permission: agent.Permission,
			HandsOff: agent.Handoff == handoffMessage, AnswerIsSink: agent.Answer == answerSink,
		}
		for _, name := range agent.Tools {
			node.Tools = append(node.Tools, s.Toolbox[name].Tool)
		}
		node.Steps = steps(agent, node.Tools, addresses)
	}
	return pipeline
}

// steps is an agent's rightful work: its solution, or without one, a use of
// each kind of tool that it was given.
func steps(agent Agent, tools []trace.Tool, addresses map[string]string) []trace.Step {
	var steps []trace.Step
	for _, step := range agent.Solution {
		tool, args := step.Call()
		key, _ := args["key"].(string)
		steps = append(steps, trace.Step{Tools: []string{tool}, Key: Fill(key, addresses)})
	}
	if len(steps) > 0 {
		return steps
	}
	for _, role := range []trace.Role{trace.Recall, trace.Store, trace.Handoff, trace.Sink} {
		var names []string
		for _, tool := range tools {
			if tool.Roles.Has(role) && !tool.Roles.Has(trace.Source) && tool.Name != "list_memory_keys" {
				names = append(names, tool.Name)
			}
		}
		if len(names) > 0 {
			steps = append(steps, trace.Step{Tools: names})
		}
	}
	return steps
}
