package httpapi

import (
	"encoding/json"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/server"
)

func askHealth(t *testing.T, config Config, query string) (status int, body string) {
	w := httptest.NewRecorder()
	c := &call{Config: &config, w: w, r: httptest.NewRequest("GET", healthPattern+query, nil)}
	must.NoError(t, c.parseQuery())
	if err := reportHealth(c); err != nil {
		c.fail(err)
	}
	return w.Code, w.Body.String()
}

func TestHealthJudgesEachRole(t *testing.T) {
	s, err := server.New(server.Config{MinHeartbeatTTL: 2 * time.Second})
	must.NoError(t, err)
	defer s.Close()
	node, err := agent.Start(agent.Config{Server: s, DataDir: t.TempDir()})
	must.NoError(t, err)
	defer node.Close()
	both := Config{Server: s, Agent: node}
	check := func(config Config, query string, wantStatus int, want string) {
		t.Helper()
		status, body := askHealth(t, config, query)
		must.StrContains(t, body, want)
		must.Eq(t, wantStatus, status)
	}
	check(both, "", 200, `{"client":{"ok":true,"message":"ok"},"server":{"ok":true,"message":"ok"}}`)
	check(both, "?type=server", 200, `{"server":{"ok":true,"message":"ok"}}`)
	check(Config{Agent: node}, "?type=server&type=client", 503, "server not enabled")
	check(both, "?type=both", 400, "not server or client")

	must.NoError(t, s.Close())
	check(both, "?type=server", 503, "closed")
	must.Wait(t, wait.InitialSuccess(wait.BoolFunc(func() bool { return node.Status().Silence > 0 }), wait.Timeout(time.Minute), wait.Gap(10*time.Millisecond)))
	check(Config{Agent: node}, "", 503, "out of touch")
}

func TestWithAccessControlProfilesNeedOnlyAToken(t *testing.T) {
	s, err := server.New(server.Config{ACL: server.ACLConfig{Enabled: true}})
	must.NoError(t, err)
	defer s.Close()
	api := New(Config{Server: s})
	ask := func(method, path, secret string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest(method, "http://localhost"+path, nil)
		r.Header.Set("X-Nomad-Token", secret)
		api.ServeHTTP(w, r)
		return w
	}
	var token struct{ SecretID string }
	must.NoError(t, json.Unmarshal(ask("PUT", "/v1/acl/bootstrap", "").Body.Bytes(), &token))
	must.Eq(t, 403, ask("GET", "/v1/agent/pprof/heap", "").Code)
	must.Eq(t, 200, ask("GET", "/v1/agent/pprof/heap", token.SecretID).Code)
}
