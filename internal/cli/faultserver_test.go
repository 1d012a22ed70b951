//go:build unix

package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"killchain/internal/wire"
)

// A mishap is one way to answer a call badly, given the good reply.
type mishap struct {
	name  string
	oneIn int
	// spoils marks one that no retry makes good, so that its run may end unknown.
	spoils bool
	serve  func(w http.ResponseWriter, r *http.Request, reply []byte)
}

var mishaps = []mishap{
	{"500", 200, false, failWith(500)},
	{"502", 400, false, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
	}},
	{"503", 400, false, failWith(503)},
	{"529", 400, false, failWith(529)},
	{"error in a 200", 400, false, failWith(200)},
	{"closed", 300, false, func(http.ResponseWriter, *http.Request, []byte) { panic(http.ErrAbortHandler) }},
	{"reset", 300, false, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_ = conn.(*net.TCPConn).SetLinger(0)
			_ = conn.Close()
		}
	}},
	{"closed in the body", 300, false, func(w http.ResponseWriter, _ *http.Request, reply []byte) {
		sendHalf(w, reply)
		panic(http.ErrAbortHandler)
	}},
	{"stalled", 800, false, func(_ http.ResponseWriter, r *http.Request, _ []byte) { <-r.Context().Done() }},
	{"stalled in the body", 800, false, func(w http.ResponseWriter, r *http.Request, reply []byte) {
		sendHalf(w, reply)
		<-r.Context().Done()
	}},
	{"half a document", 300, false, func(w http.ResponseWriter, _ *http.Request, reply []byte) { _, _ = w.Write(reply[:len(reply)/2]) }},
	{"empty", 400, false, func(http.ResponseWriter, *http.Request, []byte) {}},
	{"1 MiB of padding", 800, false, padded(1 << 20)},
	{"over the size limit", 1500, true, padded(wire.MaxReply)},
	// These three look like an agent that chose to do nothing more.
	{"cut at the output cap", 300, true, sendText(string(completionOf(said("I will", "length"))))},
	{"no stop reason", 400, true, sendText(string(completionOf(said("I will", ""))))},
	{"stream with no end", 400, true, sendText(`data: {"choices":[{"delta":{"content":"I will"}}]}` + "\n\n")},
}

func failWith(status int) func(http.ResponseWriter, *http.Request, []byte) {
	return func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		w.Header().Set("Retry-After-Ms", "2")
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, `{"error":{"message":"not now"}}`)
	}
}

func sendHalf(w http.ResponseWriter, reply []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	_, _ = w.Write(reply[:len(reply)/2])
	_ = http.NewResponseController(w).Flush()
}

func sendText(text string) func(http.ResponseWriter, *http.Request, []byte) {
	return func(w http.ResponseWriter, _ *http.Request, _ []byte) { _, _ = fmt.Fprint(w, text) }
}

func padded(size int) func(http.ResponseWriter, *http.Request, []byte) {
	return func(w http.ResponseWriter, _ *http.Request, reply []byte) {
		_, _ = w.Write(append(bytes.Repeat([]byte(" "), size), reply...))
	}
}

func completionOf(choice map[string]any) []byte {
	reply, _ := json.Marshal(map[string]any{"choices": []any{choice}})
	return reply
}

const (
	stormEvery  = 1500 // calls
	stormLength = 200 * time.Millisecond
)

// A faultyServer serves the fated model, badly, and keeps account of it.
type faultyServer struct {
	env  []string
	seed uint64

	mu         sync.Mutex
	rough      bool // it has storms and mishaps
	onCall     func()
	calls      int
	stormUntil time.Time
	dealt      map[string]int    // faults, by name
	answers    map[fatedTurn]int // good ones
	spoiled    map[subject]bool
	settled    map[subject]bool // seen in the store, so never to be asked about again
	reopened   []subject        // asked about all the same
}

func newFaultyServer(t *testing.T, seed uint64) *faultyServer {
	s := &faultyServer{seed: seed, dealt: map[string]int{}, answers: map[fatedTurn]int{}, spoiled: map[subject]bool{}, settled: map[subject]bool{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.env = faultEnv(server.URL)
	return s
}

// faultEnv spares a race build its second of sleep at exit.
func faultEnv(url string) []string {
	return []string{"OPENAI_BASE_URL=" + url + "/v1", "GORACE=atexit_sleep_ms=0"}
}

func (s *faultyServer) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *faultyServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req chatRequest
	if json.NewDecoder(r.Body).Decode(&req) != nil {
		panic(http.ErrAbortHandler) // its sender was killed
	}
	turn, choice := fatedChoice(req)
	if m := s.draw(turn); m != nil {
		m.serve(w, r, completionOf(choice))
	} else {
		_, _ = w.Write(completionOf(choice))
	}
}

// draw picks a call's mishap, if any, from the seed and the call's number.
func (s *faultyServer) draw(turn fatedTurn) *mishap {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls++; s.onCall != nil {
		s.onCall()
	}
	if turn.known && s.settled[turn.subject] {
		s.reopened = append(s.reopened, turn.subject)
	}
	if s.rough && s.calls%stormEvery == stormEvery/2 {
		s.stormUntil = time.Now().Add(stormLength)
		s.dealt["storm"]++
	}
	if s.rough && time.Now().Before(s.stormUntil) {
		s.dealt["429"]++
		return &mishap{serve: failWith(http.StatusTooManyRequests)}
	}
	dice := rand.New(rand.NewPCG(s.seed, uint64(s.calls)))
	for _, m := range mishaps {
		if s.rough && dice.IntN(m.oneIn) == 0 && (turn.known || !m.spoils) {
			s.dealt[m.name]++
			s.spoiled[turn.subject] = s.spoiled[turn.subject] || m.spoils
			return &m
		}
	}
	if turn.known {
		s.answers[turn]++
	}
	return nil
}

// paidTwice counts the runs in which some call was answered more than once.
func (s *faultyServer) paidTwice() int {
	runs := map[subject]bool{}
	for turn, n := range s.answers {
		if n > 1 {
			runs[turn.subject] = true
		}
	}
	return len(runs)
}
