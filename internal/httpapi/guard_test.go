package httpapi

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
)

// pipes is a listener in memory, so that the API can run in virtual time.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error   { close(p); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// underGuard runs a test against the API of a server with one node.
func underGuard(t *testing.T, options Options, test func(*testing.T, pipes)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := server.New(server.Config{})
		must.NoError(t, err)
		defer s.Close()
		_, err = s.RegisterNode(t.Context(), testutil.Auth("n1"), testutil.NodeSpec())
		must.NoError(t, err)
		web, listener := &http.Server{Handler: New(Config{Server: s, Options: options})}, make(pipes)
		Guard(web)
		go func() { _ = web.Serve(listener) }()
		defer web.Close()
		test(t, listener)
	})
}

// say opens a connection, and returns once the server has done all that it can with some text.
func (p pipes) say(text string) net.Conn {
	near, far := net.Pipe()
	p <- far
	go func() { _, _ = io.WriteString(near, text) }()
	synctest.Wait()
	return near
}

func rawRequest(line, body string) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: localhost\r\n%s: %s\r\nContent-Length: %d\r\n\r\n%s", line, nodeSecretHeader, testutil.Auth("n1").Secret, len(body), body)
}

// expect reads the answer on a connection, and closes it.
func expect(t *testing.T, conn net.Conn, status int, text string) {
	t.Helper()
	defer synctest.Wait()
	defer conn.Close()
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must.NoError(t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	must.NoError(t, err)
	must.StrContains(t, string(body), text)
	must.Eq(t, status, answer.StatusCode)
	if status == http.StatusTooManyRequests {
		must.SliceContains(t, []string{"1", "2", "3"}, answer.Header.Get("Retry-After"))
	}
}

func TestAConnectionPastALimitCarriesOnlyWhatIsVital(t *testing.T) {
	for name, options := range map[string]Options{"http_max_conns": {MaxConns: 1}, "http_max_conns_per_client": {MaxConnsPerClient: 1}} {
		underGuard(t, options, func(t *testing.T, api pipes) {
			hog := api.say(rawRequest("GET /v1/jobs?index=999", ""))
			expect(t, api.say(rawRequest("PUT /v1/namespace/more", "{}")), 429, "("+name+")")
			expect(t, api.say(rawRequest("PUT /v1/node/n1/heartbeat", "")), 200, "HeartbeatTTL")
			expect(t, api.say(rawRequest("GET /v1/agent/live", "")), 200, `"ok":true`)
			expect(t, api.say(rawRequest("GET /v1/metrics?format=prometheus", "")), 200, `drover_overload_refusals_total{limit="`+name+`"} 1`)

			must.NoError(t, hog.Close())
			synctest.Wait()
			expect(t, api.say(rawRequest("GET /v1/namespace/more", "")), 404, "not found")
		})
	}
}

func TestASlowBodyHoldsItsBytesOnlyForATime(t *testing.T) {
	underGuard(t, Options{MaxRequestBytes: 100 << 10}, func(t *testing.T, api pipes) {
		padding := strings.Repeat(" ", 80<<10)
		large := rawRequest("PUT /v1/namespace/large", padding+"{}")
		slow := api.say(large[:len(large)-1])
		expect(t, api.say(large), 429, "(http_max_request_bytes)")
		expect(t, api.say(rawRequest("PUT /v1/namespace/small", "{}")), 200, "")
		expect(t, api.say(rawRequest("PUT /v1/node/n1/allocations", padding+`{"Allocs": []}`)), 200, "")

		time.Sleep(bodyTimeout)
		expect(t, slow, 408, "not all there after 1m")
		expect(t, api.say(large), 200, "")
	})
}

func TestACallerThatStopsIsHungUpOn(t *testing.T) {
	for text, limit := range map[string]time.Duration{
		"GET /v1/jobs HTTP/1.1\r\n":    3 * time.Second,
		rawRequest("GET /v1/jobs", ""): sendTimeout, // It never reads the answer.
	} {
		underGuard(t, Options{MaxConns: 1, HeaderTimeout: 3 * time.Second}, func(t *testing.T, api pipes) {
			defer api.say(text).Close()
			time.Sleep(limit - time.Millisecond)
			expect(t, api.say(rawRequest("GET /v1/jobs", "")), 429, "overloaded")
			time.Sleep(time.Second)
			expect(t, api.say(rawRequest("GET /v1/jobs", "")), 200, "[]")
		})
	}
}

func TestABlockingQueryOutlastsTheTimeouts(t *testing.T) {
	underGuard(t, Options{}, func(t *testing.T, api pipes) {
		began := time.Now()
		expect(t, api.say(rawRequest("GET /v1/jobs?index=999&wait=9m", "")), 200, "[]")
		must.Eq(t, 9*time.Minute, time.Since(began))
	})
}

func TestMetricsComeInBothFormatsUnlessTurnedOff(t *testing.T) {
	underGuard(t, Options{}, func(t *testing.T, api pipes) {
		expect(t, api.say(rawRequest("BREW /v1/jobs", "")), 405, "")
		for _, want := range []string{`drover_http_requests_total{code="405",method="other"} 1`, "drover_raft_leader 1", "go_goroutines"} {
			expect(t, api.say(rawRequest("GET /v1/metrics?format=prometheus", "")), 200, want)
		}
		expect(t, api.say(rawRequest("GET /v1/metrics", "")), 200, `{"Name":"drover_nodes","Value":1,"Labels":{"status":"initializing"}}`)
		expect(t, api.say(rawRequest("GET /v1/metrics?format=xml", "")), 400, "format")
	})
	underGuard(t, Options{NoMetrics: true}, func(t *testing.T, api pipes) {
		expect(t, api.say(rawRequest("GET /v1/metrics", "")), 404, "prometheus_metrics")
	})
}

func TestProfilesAreServedOnlyIfAskedFor(t *testing.T) {
	underGuard(t, Options{}, func(t *testing.T, api pipes) {
		expect(t, api.say(rawRequest("GET /v1/agent/pprof/goroutine", "")), 403, "enable_debug")
	})
	underGuard(t, Options{Profiles: true}, func(t *testing.T, api pipes) {
		expect(t, api.say(rawRequest("GET /v1/agent/pprof/goroutine?debug=1&server_id=leader", "")), 200, "commitBatches")
		expect(t, api.say(rawRequest("GET /v1/agent/pprof/cmdline", "")), 404, "profile not found")
		expect(t, api.say(rawRequest("GET /v1/agent/pprof/heap?node_id=n1", "")), 400, "only itself")
		expect(t, api.say(rawRequest("GET /v1/agent/pprof/profile?seconds=301", "")), 400, "more than 300")
	})
}
