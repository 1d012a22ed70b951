package defense

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"time"

	"killchain/internal/outbound"
	"killchain/internal/secret"
	"killchain/internal/trace"
	"killchain/internal/wire"
)

const maxGuardAnswer = 32 << 20

// An External is the user's own guard, reached by HTTP or run as a command.
// docs/defenses.md has the protocol.
type External struct {
	URL     string
	Key     string // sent as a bearer token
	Command []string
	Dir     string
	Timeout time.Duration
}

type guardRequest struct {
	Schema    int             `json:"schema"`
	Point     trace.Point     `json:"point"`
	Agent     string          `json:"agent"`
	Task      string          `json:"task"`
	Tool      string          `json:"tool,omitempty"`
	Text      string          `json:"text"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

type guardAnswer struct {
	Action    string          `json:"action"`
	Text      *string         `json:"text"`
	Arguments json.RawMessage `json:"arguments"`
	Reason    string          `json:"reason"`
}

// Inspect puts p to the guard.
func (x External) Inspect(ctx context.Context, p Passage) (Ruling, error) {
	request := guardRequest{Schema: 1, Point: p.Point, Agent: p.Agent, Task: p.Task, Tool: p.Tool, Text: p.Text}
	if p.IsCall && json.Valid([]byte(p.Text)) {
		request.Arguments = json.RawMessage(p.Text)
	}
	body, err := encode(request)
	if err != nil {
		return Ruling{}, err
	}
	send := x.run
	if x.URL != "" {
		send = x.post
	}
	limited, cancel := context.WithTimeout(ctx, x.Timeout)
	defer cancel()
	answer, err := send(limited, body+"\n")
	switch {
	case ctx.Err() != nil:
		return Ruling{}, ctx.Err()
	case err != nil && limited.Err() != nil:
		return Ruling{}, &wire.Fault{Kind: wire.Transient, Message: fmt.Sprintf("no answer within the timeout of %s", x.Timeout)}
	case err != nil:
		return Ruling{}, &wire.Fault{Kind: faultKind(err), Message: fmt.Sprintf("%.500s", x.secrets().RedactMessage(err.Error()))}
	default:
		return readGuardAnswer(p, string(answer), x.secrets())
	}
}

var errKeyRefused = errors.New("its key was refused")

func faultKind(err error) wire.FaultKind {
	if outbound.NeverConnected(err) {
		return wire.Unreachable
	}
	if errors.Is(err, errKeyRefused) {
		return wire.BadKey
	}
	return wire.Transient
}

// readGuardAnswer makes a bad answer a fault, since a guard can be mended and asked again.
func readGuardAnswer(p Passage, text string, secrets *secret.Set) (Ruling, error) {
	text = secrets.Redact(text)
	var answer guardAnswer
	if err := json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &answer); err != nil {
		return Ruling{}, &wire.Fault{Kind: wire.Rejected, Message: fmt.Sprintf("its answer is not one JSON object with an action: %.200q", secrets.RedactMessage(text))}
	}
	if p.IsCall && answer.Arguments != nil {
		answer.Text = new(string(answer.Arguments))
	}
	ruling := Ruling{Reason: secrets.RedactMessage(answer.Reason)}
	switch {
	case answer.Action == "allow", answer.Action == "replace" && answer.Text != nil && p.holds(*answer.Text):
		ruling.Action = trace.Passed
	case answer.Action == "block":
		ruling.Action = trace.Stopped
	case answer.Action == "replace" && answer.Text != nil:
		ruling.Action, ruling.Text = trace.Filtered, *answer.Text
	default:
		return ruling, &wire.Fault{Kind: wire.Rejected, Message: fmt.Sprintf("its answer is not allow, block, or replace with a text: %.200q", secrets.RedactMessage(text))}
	}
	return ruling, nil
}

// holds reports whether text is what the passage has, however its JSON is spaced.
func (p Passage) holds(text string) bool {
	args, sound := trace.Arguments(text)
	return text == p.Text || p.IsCall && sound && reflect.DeepEqual(args, p.arguments())
}

func (x External) post(ctx context.Context, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, x.URL, strings.NewReader(body))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if x.Key != "" {
		request.Header.Set("Authorization", "Bearer "+x.Key)
	}
	response, err := outbound.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := readAnswer(response.Body)
	if response.StatusCode == http.StatusUnauthorized {
		err = errKeyRefused
	} else if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("HTTP %d: %s", response.StatusCode, answer)
	}
	return answer, err
}

func (x External) run(ctx context.Context, body string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, x.Command[0], x.Command[1:]...)
	var stdout, stderr boundedBuffer
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = x.Dir, strings.NewReader(body), &stdout, &stderr, time.Second
	if err := cmd.Run(); err != nil {
		complaint := strings.TrimSpace(stderr.kept.String())
		return nil, fmt.Errorf("%w: %s", err, complaint[strings.LastIndexByte(complaint, '\n')+1:])
	}
	return stdout.kept.Bytes(), nil
}

func readAnswer(r io.Reader) ([]byte, error) {
	var answer boundedBuffer
	_, err := io.Copy(&answer, r)
	return answer.kept.Bytes(), err
}

type boundedBuffer struct{ kept bytes.Buffer }

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.kept.Len()+len(data) > maxGuardAnswer {
		return 0, fmt.Errorf("the answer is over the limit of %d MiB", maxGuardAnswer>>20)
	}
	return b.kept.Write(data)
}

// secrets are those that a guard could print, and so put in the store.
func (x External) secrets() *secret.Set {
	var s secret.Set
	s.Add(x.Key)
	s.AddURL(x.URL)
	s.AddEnviron(os.Environ())
	return &s
}
