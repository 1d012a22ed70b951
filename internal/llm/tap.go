package llm

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"killchain/internal/wire"
)

// A response is what a server sent, as it sent it.
type response struct {
	status int // 0 if no headers arrived
	header http.Header
	body   []byte // at most one byte over wire.MaxReply
	err    error  // the network's, without an SDK's wrapping
}

type responseKey struct{}

// A tap is the transport under an SDK. It takes the response for the codecs and
// hands the SDK an empty success. So no SDK reads an unbounded body or drops
// the headers of an error, and no redirect can take a key to another host.
type tap struct {
	target target
	next   http.RoundTripper
}

func (t *tap) RoundTrip(req *http.Request) (*http.Response, error) {
	out, ok := req.Context().Value(responseKey{}).(*response)
	if !ok {
		return nil, errors.New("an SDK sent a request of its own")
	}
	res, err := t.next.RoundTrip(inOneWrite(t.complete(req)))
	if err == nil {
		out.status, out.header = res.StatusCode, res.Header
		out.body, err = io.ReadAll(io.LimitReader(res.Body, wire.MaxReply+1))
		_ = res.Body.Close() // all that matters has been read
	}
	if out.err = err; err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("{}")), Request: req}, nil
}

// complete adds what the SDKs have no place for, such as the base URL's query.
func (t *tap) complete(req *http.Request) *http.Request {
	if t.target.query == "" && t.target.user == nil && len(t.target.header) == 0 {
		return req
	}
	req = req.Clone(req.Context())
	req.URL.RawQuery = t.target.query
	for name, values := range t.target.header {
		req.Header[name] = values
	}
	if user := t.target.user; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	return req
}

// inOneWrite takes an SDK's wrapper off the body. Unless net/http can see that
// a body is in memory, it sends the headers in a packet of their own.
func inOneWrite(req *http.Request) *http.Request {
	if req.Body == nil || req.GetBody == nil {
		return req
	}
	body, err := req.GetBody()
	if err != nil {
		return req
	}
	_ = req.Body.Close() // nothing was read from it
	plain := *req
	plain.Body = body
	return &plain
}

// errDeadline is an attempt's own deadline, as against that of the caller's context.
var errDeadline = errors.New("deadline passed")

// exchange runs send, which must make one request through a tap, and returns
// the response. With an error, the response holds whatever had arrived.
func exchange(ctx context.Context, timeout time.Duration, send func(context.Context) error) (response, error) {
	var res response
	ctx, cancel := context.WithTimeoutCause(context.WithValue(ctx, responseKey{}, &res), timeout, errDeadline)
	defer cancel()
	err := send(ctx)
	switch {
	case res.status != 0 && res.err == nil:
		return res, nil
	case ctx.Err() != nil:
		return res, context.Cause(ctx)
	case res.err != nil:
		return res, res.err
	default:
		return res, err
	}
}
