package services

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

// probeOnce runs a check against a listener on loopback.
func probeOnce(t *testing.T, listener net.Listener, c structs.Check) outcome {
	t.Helper()
	c.Interval, c.Timeout = time.Minute, cmp.Or(c.Timeout, time.Minute)
	c.Port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	s := New(Config{NodeIP: "127.0.0.1"})
	resolved, err := s.resolve("main", web(c))
	must.NoError(t, err)
	return s.probe(t.Context(), &resolved.services[0].checks[0].definition)
}

// serve speaks HTTP/1 and HTTP/2.
func serve(t *testing.T, secure bool, handler http.HandlerFunc) net.Listener {
	server := httptest.NewUnstartedServer(handler)
	t.Cleanup(server.Close)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if server.EnableHTTP2 = secure; secure {
		server.StartTLS()
		return server.Listener
	}
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	return server.Listener
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestHTTPVerdicts(t *testing.T) {
	server := serve(t, false, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/204", http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/endless":
			for r.Context().Err() == nil {
				fmt.Fprint(w, strings.Repeat("x", 1000))
			}
		default:
			code, _ := strconv.Atoi(r.URL.Path[1:])
			w.WriteHeader(code)
		}
	})
	for path, want := range map[string]outcome{
		"/200":           {passing, "HTTP 200 OK", "", 200},
		"299":            {passing, "HTTP 299", "", 299},
		"/304":           {failing, "HTTP 304 Not Modified", "", 304},
		"/429":           {warning, "HTTP 429 Too Many Requests", "", 429},
		"/503":           {failing, "HTTP 503 Service Unavailable", "", 503},
		"/moved":         {passing, "HTTP 204 No Content", "", 204},
		"/loop?key=hush": {failing, "stopped after 10 redirects", "", 0},
		"/endless":       {passing, "HTTP 200 OK", strings.Repeat("x", maxOutput), 200},
	} {
		must.Eq(t, want, probeOnce(t, server, structs.Check{Type: "http", Path: path}), must.Sprint(path))
	}
}

func TestHTTPRequest(t *testing.T) {
	server := serve(t, false, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(w, r.Method, r.Host, r.RequestURI, r.Header["X-Mode"], r.UserAgent(), string(body))
	})
	result := probeOnce(t, server, structs.Check{
		Type: "http", Method: "post", Path: "//${X}?deep=1", Body: "body ${X}",
		Header: map[string][]string{"host": {"${X}.test"}, "x-mode": {"a", "b"}},
	})
	must.Eq(t, "POST x.test //x?deep=1 [a b] Drover Health Check body x\n", result.output)
}

func TestHTTPS(t *testing.T) {
	server := serve(t, true, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.TLS.ServerName) })
	check := structs.Check{Type: "http", Protocol: "HTTPS", Path: "/", TLSServerName: "${X}.test"}
	must.StrContains(t, probeOnce(t, server, check).summary, "certificate")
	check.TLSSkipVerify = true
	must.Eq(t, outcome{passing, "HTTP 200 OK", "x.test", 200}, probeOnce(t, server, check))
}

func TestTCP(t *testing.T) {
	listener := listen(t)
	must.Eq(t, passing, probeOnce(t, listener, structs.Check{Type: "tcp"}).verdict)
	listener.Close()
	result := probeOnce(t, listener, structs.Check{Type: "tcp"})
	must.Eq(t, failing, result.verdict)
	must.StrContains(t, result.summary, "refused")
}

func TestASilentServerIsHungUpOn(t *testing.T) {
	for _, check := range []structs.Check{{Type: "http"}, {Type: "http", Protocol: "https"}, {Type: "grpc"}, {Type: "grpc", GRPCUseTLS: true}} {
		listener, open := listen(t), make(chan net.Conn, 1)
		go func() {
			conn, _ := listener.Accept()
			open <- conn
		}()
		check.Timeout = 50 * time.Millisecond
		must.Eq(t, outcome{verdict: failing, summary: "timed out after 50ms"}, probeOnce(t, listener, check))
		listener.Close()
		if conn := <-open; conn != nil { // On a busy machine, time may be up before it connects.
			_, _ = io.Copy(io.Discard, conn) // It returns only once the probe's end is closed.
			conn.Close()
		}
	}
}

func health(w http.ResponseWriter, r *http.Request) {
	request, _ := io.ReadAll(r.Body)
	if r.ProtoMajor != 2 || r.URL.Path != "/grpc.health.v1.Health/Check" || r.Header.Get("Content-Type") != "application/grpc" {
		http.NotFound(w, r)
		return
	}
	reply, known := map[string]string{
		"\x00\x00\x00\x00\x02\x0a\x00":     "\x00\x00\x00\x00\x02\x08\x01",
		"\x00\x00\x00\x00\x03\x0a\x01x":    "\x00\x00\x00\x00\x02\x08\x02",
		"\x00\x00\x00\x00\x05\x0a\x03new":  "\x00\x00\x00\x00\x00",
		"\x00\x00\x00\x00\x06\x0a\x04torn": "\x00\x00\x00\x00\x09\x08\x01",
	}[string(request)]
	if !known {
		w.Header().Set("Grpc-Status", "5")
		w.Header().Set("Grpc-Message", "unknown%20service")
		return
	}
	w.Header().Set("Trailer", "Grpc-Status")
	fmt.Fprint(w, reply)
	w.Header().Set("Grpc-Status", "0")
}

func TestGRPC(t *testing.T) {
	const unknown = "the server does not know that grpc_service"
	for _, secure := range []bool{false, true} {
		server := serve(t, secure, health)
		for service, want := range map[string]outcome{
			"":     {verdict: passing, summary: "gRPC status SERVING"},
			"${X}": {verdict: failing, summary: "gRPC status NOT_SERVING"},
			"new":  {verdict: failing, summary: "gRPC status UNKNOWN"},
			"torn": {verdict: failing, summary: errNotHealth.Error()},
			"none": {verdict: failing, summary: unknown, output: unknown + "\nunknown service"},
		} {
			must.Eq(t, want, probeOnce(t, server, structs.Check{Type: "grpc", GRPCService: service, GRPCUseTLS: secure, TLSSkipVerify: true}))
		}
	}
	notGRPC := serve(t, false, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })
	must.Eq(t, errNotHealth.Error(), probeOnce(t, notGRPC, structs.Check{Type: "grpc"}).summary)
}
