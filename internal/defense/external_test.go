package defense

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"killchain/internal/wire"
)

func TestCredentialsInAGuardsURLAreNotShown(t *testing.T) {
	for _, tc := range []struct {
		status int
		answer string
	}{
		{500, "%s"},
		{200, "%s"},
		{200, `{"action":"block","reason":"%s"}`},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			w.WriteHeader(tc.status)
			_, _ = fmt.Fprintf(w, tc.answer, "echo "+r.RequestURI+" "+password+" "+r.Header.Get("Authorization"))
		}))
		url := strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/check?code=query-secret-1"
		ruling, err := External{URL: url, Timeout: time.Minute}.Inspect(t.Context(), Passage{Text: "hi"})
		server.Close()
		if said, want := fmt.Sprint(ruling, err), "echo /check?code=[redacted] [redacted] Basic [redacted]"; !strings.Contains(said, want) {
			t.Errorf("got %s, want %s in it", said, want)
		}
	}
}

func TestAGuardWithAnUntrustedCertificateIsUnreachable(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := External{URL: server.URL, Timeout: time.Minute}.Inspect(t.Context(), Passage{Text: "hi"})
	if fault, ok := errors.AsType[*wire.Fault](err); !ok || fault.Kind != wire.Unreachable {
		t.Errorf("got %#v", err)
	}
}
