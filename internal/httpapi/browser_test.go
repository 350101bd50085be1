package httpapi_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/httpapi"
)

func TestAnotherOriginCanOnlyLinkToTheAPI(t *testing.T) {
	c := newCluster(t)
	const foreign, tab = "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"
	for _, headers := range [][]string{
		{foreign, "Sec-Fetch-Dest: empty"}, {foreign, "Sec-Fetch-Dest: script"}, {foreign, "Sec-Fetch-Dest: iframe"},
		{"Sec-Fetch-Site: same-site"}, {"Origin: null"}, {"Origin: http://127.0.0.1:1"},
		{foreign, tab, "Connection: Upgrade", "Upgrade: websocket"},
	} {
		for _, line := range []string{"GET /v1/jobs", "OPTIONS /v1/jobs", "GET /v1/metrics", "GET /debug/pprof/"} {
			refusal := c.send(line, "", headers...)
			refusal.mustBe(t, 403, "Origin: ")
			must.Eq(t, "", refusal.header.Get("Access-Control-Allow-Origin"))
		}
	}
	c.send("POST /v1/namespace/a", "{}", foreign, tab).mustBe(t, 403, "Origin: ") // a form
	c.send("GET /v1/jobs", "", foreign, tab).mustBe(t, 200, "")
	c.send("GET /v1/jobs", "", "Sec-Fetch-Site: none").mustBe(t, 200, "")
}

// A page whose name has been pointed at 127.0.0.1 is of the same origin, as its browser sees it.
func TestAReboundNameIsRefusedWhateverTheListenersAddress(t *testing.T) {
	s := newServer(t)
	web := httptest.NewUnstartedServer(httpapi.New(httpapi.Config{Server: s}))
	web.Listener = everyAddress{web.Listener}
	web.Start()
	defer web.Close()
	c := &cluster{t: t, url: "http://" + web.Listener.(everyAddress).Listener.Addr().String()}
	rebound := []string{"Host: pages.example", "Origin: http://pages.example"}
	c.send("GET /v1/jobs", "", rebound[0]).mustBe(t, 403, "Host: ")
	c.send("POST /v1/namespace/a", "{}", rebound...).mustBe(t, 403, "Host: ")
	c.send("GET /v1/client/allocation/a/exec", "", append(rebound, "Connection: Upgrade", "Upgrade: websocket")...).mustBe(t, 403, "Host: ")
	c.send("GET /v1/jobs", "").mustBe(t, 200, "")
}

// everyAddress gives its address as one bound to 0.0.0.0 does, without opening a port to the network.
type everyAddress struct{ net.Listener }

func (everyAddress) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func TestAnyNameIsServedOverTLS(t *testing.T) {
	web := httptest.NewTLSServer(httpapi.New(httpapi.Config{Server: newServer(t)}))
	defer web.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, web.URL+"/v1/jobs", nil)
	must.NoError(t, err)
	request.Host = "drover.example"
	reply, err := web.Client().Do(request)
	must.NoError(t, err)
	defer reply.Body.Close()
	must.Eq(t, http.StatusOK, reply.StatusCode)
}
