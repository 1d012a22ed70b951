package outbound

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

// HTTP/2 puts every call, and every retry, on one connection. One that has gone
// silent must be given up, though a call's deadline does not close it.
func TestASilentConnectionIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport, dials := Transport.(*http.Transport).Clone(), 0
		transport.Proxy, transport.TLSNextProto, transport.Protocols = nil, nil, new(http.Protocols)
		transport.Protocols.SetUnencryptedHTTP2(true)
		transport.IdleConnTimeout = 0 // without TLS, this would retire even a connection in use
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
			dials++
			near, far := net.Pipe()
			t.Cleanup(func() { _ = far.Close() })
			go func() {
				go func() { _, _ = io.Copy(io.Discard, far) }()
				_, _ = far.Write([]byte{0, 0, 0, 4, 0, 0, 0, 0, 0}) // an empty SETTINGS frame, and no more
			}()
			return near, nil
		}
		for range 2 {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://silent.invalid", nil)
			if response, err := transport.RoundTrip(request); err == nil {
				_ = response.Body.Close()
			}
			cancel()
			synctest.Wait()
		}
		if dials != 2 {
			t.Errorf("%d connections for two attempts", dials)
		}
	})
}
