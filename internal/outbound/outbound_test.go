package outbound

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestNeverConnected(t *testing.T) {
	hangUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangUp.Close()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()

	for url, want := range map[string]bool{
		closed.URL:    true,
		untrusted.URL: true,
		strings.Replace(hangUp.URL, "http", "https", 1): true,
		hangUp.URL: false,
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"?key=query-secret", nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := Do(request)
		if err == nil {
			t.Fatal(url, "answered", response.Body.Close())
		}
		if NeverConnected(err) != want || strings.Contains(err.Error(), "query-secret") {
			t.Errorf("%s: got %v, want NeverConnected to be %v, and no key", url, err, want)
		}
	}
	if !NeverConnected(&net.OpError{Op: "proxyconnect", Err: io.EOF}) {
		t.Error("a forward proxy's failure passed for the server's")
	}
}
