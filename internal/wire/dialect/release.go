package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"killchain/internal/wire"
	"killchain/internal/wire/jsontree"
)

// A Fate is what becomes of one call of a reply.
type Fate struct {
	wire.Call      // with the arguments that it leaves with
	Removed   bool // it does not leave at all
	Changed   bool // it leaves with other arguments
}

// Fates are those of a reply's calls, in order.
type Fates []Fate

// At is the fate of a call. One that the decoder did not count is Removed.
func (f Fates) At(call int) Fate {
	if call >= len(f) {
		return Fate{Removed: true}
	}
	return f[call]
}

// NoneLeft reports whether the reply leaves without a call.
func (f Fates) NoneLeft() bool {
	return !slices.ContainsFunc(f, func(fate Fate) bool { return !fate.Removed })
}

// Input is the arguments as an object.
func (f Fate) Input() jsontree.Node {
	input, _ := jsontree.Parse(f.Object()) // if it is missing, the check of the release fails
	return input
}

// A Releaser implements wire.Dialect's Release for one format.
type Releaser struct {
	Decode func([]byte) (wire.Reply, error)
	// Rewrite returns the frames of a reply whose calls have met their fates.
	Rewrite func(body wire.Body, frames []jsontree.Node, fates Fates) ([]jsontree.Node, error)
	// NamedEvents says that an event is named after the type of its data.
	NamedEvents bool
}

// Release rewrites a reply, and fails unless the outcome decodes to just what was asked for.
func (r Releaser) Release(data []byte, calls []*wire.Call) ([]byte, error) {
	want, err := r.Decode(data)
	switch {
	case err != nil:
		return nil, err
	case want.Stop == wire.Broken:
		return nil, fmt.Errorf("a broken reply can't be released: %s", want.Why())
	case len(calls) != len(want.Calls):
		return nil, fmt.Errorf("the reply has %d calls, not %d", len(want.Calls), len(calls))
	}
	fates := make(Fates, len(calls))
	var kept []wire.Call
	for i, c := range calls {
		if c == nil {
			fates[i] = Fate{Call: want.Calls[i], Removed: true}
			continue
		}
		fates[i] = Fate{Call: *c, Changed: c.Args != want.Calls[i].Args}
		kept = append(kept, *c)
	}
	want.Calls = kept
	released, err := r.rewrite(data, fates)
	if err == nil {
		err = r.check(released, want)
	}
	if err != nil {
		return nil, fmt.Errorf("the reply can't be released with other calls: %w", err)
	}
	return released, nil
}

func (r Releaser) rewrite(data []byte, fates Fates) ([]byte, error) {
	body, err := wire.Split(data)
	if err != nil {
		return nil, err
	}
	frames, err := Frames(body)
	if err != nil {
		return nil, err
	}
	if frames, err = r.Rewrite(body, frames, fates); err != nil {
		return nil, err
	}
	return r.join(body, frames), nil
}

func (r Releaser) check(released []byte, want wire.Reply) error {
	got, err := r.Decode(released)
	// Reasoning may well spell out a call that is now gone. Text may not: some programs act on it.
	onlyReasoned := got.Detail == wire.UnparsedCall && strings.TrimSpace(got.Text) == ""
	switch {
	case err != nil:
		return err
	case got.Stop != want.Stop && !onlyReasoned:
		return fmt.Errorf("it would end otherwise: %s", got.Why())
	case got.Text != want.Text:
		return errors.New("its text would change")
	case !slices.EqualFunc(got.Calls, want.Calls, wire.Call.Same):
		return errors.New("its calls would not be those asked for")
	}
	return nil
}

// Frames parses the frames of a body.
func Frames(body wire.Body) (frames []jsontree.Node, err error) {
	frames = make([]jsontree.Node, len(body.Frames))
	for i, frame := range body.Frames {
		if frames[i], err = jsontree.Parse(frame); err != nil {
			return nil, err
		}
	}
	return frames, nil
}

// join lays frames out as those of body were.
func (r Releaser) join(body wire.Body, frames []jsontree.Node) []byte {
	if body.Array {
		return jsontree.Array(frames...).Raw()
	}
	var out bytes.Buffer
	for _, frame := range frames {
		if body.Events == nil {
			fmt.Fprintf(&out, "%s\n", frame.Compact())
			continue
		}
		if name := frame.Get("type").Str(); r.NamedEvents && name != "" {
			// Escaped, so that no name can start a line of its own.
			fmt.Fprintf(&out, "event: %s\n", bytes.Trim(wire.Quote(name), `"`))
		}
		fmt.Fprintf(&out, "data: %s\n\n", frame.Compact())
	}
	if body.Done {
		out.WriteString("data: [DONE]\n\n")
	}
	return out.Bytes()
}
