package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/cli"
)

func TestARefusalSaysWhatToDo(t *testing.T) {
	for _, c := range []struct {
		status            int
		body, token, want string
	}{
		{403, "Permission denied: a reason", "", "Give a token with -token"},
		{403, "Permission denied: a reason", "hunter2", "drover acl token self"},
		{429, "a reason", "", "too busy"},
		{503, "No cluster leader: a reason", "", "drover server members"},
		{503, "", "", "the agent answered Service Unavailable\n       This may pass"},
	} {
		agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) }))
		var stderr strings.Builder
		code := cli.Run(t.Context(), cli.Process{Args: []string{"job", "status", "-address", agent.URL, "-token", c.token}, Stdout: io.Discard, Stderr: &stderr})
		agent.Close()
		must.Eq(t, 1, code)
		must.StrHasPrefix(t, "Error: "+c.body, stderr.String())
		must.StrContains(t, stderr.String(), c.want)
		must.StrNotContains(t, stderr.String(), "hunter2")
	}
}

func TestAWebPageIsNotTakenForAnAgent(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusBadGateway} {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<html>Welcome</html>", status)
		}))
		var stderr strings.Builder
		code := cli.Run(t.Context(), cli.Process{Args: []string{"job", "status", "-address", site.URL}, Stdout: io.Discard, Stderr: &stderr})
		site.Close()
		must.Eq(t, 1, code)
		must.StrContains(t, stderr.String(), "is not an agent's HTTP API\n       Check -address")
	}
}
