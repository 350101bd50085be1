package httpapi

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/drover-sched/drover/internal/metrics"
	"github.com/drover-sched/drover/internal/overload"
)

// An answer as a whole has no time limit, as blocking queries and logs take as long as they take.
const (
	headerTimeout  = 10 * time.Second
	bodyTimeout    = time.Minute
	uploadTimeout  = time.Hour   // for a backup
	sendTimeout    = time.Minute // for each part of a JSON answer
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// guard stands before the routes. It bounds what callers can make them hold, and counts requests.
type guard struct {
	config Config
	next   http.Handler

	refusals             overload.Refusals
	door                 *overload.Door
	seats                sync.Map         // of overload.Seat, by net.Conn
	open                 *overload.Budget // of requests, as HTTP/2 has many on a connection
	userBytes, nodeBytes *overload.Budget

	answers  *prometheus.CounterVec
	registry *prometheus.Registry
}

func withLimits(config Config, next http.Handler) http.Handler {
	r, bytes := overload.NewRefusals(), cmp.Or(config.MaxRequestBytes, overload.DefaultRequestBytes)
	tooManyBytes := r.Limit("http_max_request_bytes", "it holds too many bytes of requests")
	g := &guard{
		config: config, next: next, refusals: r, door: overload.NewDoor("http", config.MaxConns, config.MaxConnsPerClient, r),
		userBytes: overload.NewBudget(bytes, tooManyBytes), nodeBytes: overload.NewBudget(bytes, tooManyBytes),
		answers: metrics.NewCounters("http_requests_total", "HTTP requests that have been answered.", "method", "code"),
	}
	g.open = overload.NewBudget(g.door.MaxConns(), r.Limit("http_max_conns", "it has too many requests open"))
	g.registry = newRegistry(g)
	return g
}

// Guard gives a server its timeouts and its limits on connections. Call it just
// before serving. The server's Handler must be one that [New] returned.
func Guard(web *http.Server) {
	g, watch := web.Handler.(*guard), web.ConnState
	web.ReadHeaderTimeout = cmp.Or(g.config.HeaderTimeout, headerTimeout)
	web.IdleTimeout, web.MaxHeaderBytes = idleTimeout, maxHeaderBytes
	web.ConnContext = g.seat
	web.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateClosed || state == http.StateHijacked { // One that is hijacked still counts as a request.
			g.unseat(conn)
		}
		if watch != nil {
			watch(conn, state)
		}
	}
}

type (
	pastKey struct{} // the *overload.Limit that a connection is past
	passKey struct{}
)

func (g *guard) seat(ctx context.Context, conn net.Conn) context.Context {
	seat, ok := g.door.Admit(conn)
	if ok {
		g.seats.Store(conn, seat)
	}
	return context.WithValue(ctx, pastKey{}, seat.Past)
}

func (g *guard) unseat(conn net.Conn) {
	if seat, ok := g.seats.LoadAndDelete(conn); ok {
		seat.(overload.Seat).Leave()
	}
}

// pass is one request's way through the guard, and the writer of its answer.
type pass struct {
	http.ResponseWriter
	guard  *guard
	meter  overload.Meter // of its body, until it is answered
	status int
}

func (p *pass) Unwrap() http.ResponseWriter { return p.ResponseWriter }

func (p *pass) WriteHeader(status int) {
	p.status = status
	p.ResponseWriter.WriteHeader(status)
}

func (c *call) pass() *pass { return c.r.Context().Value(passKey{}).(*pass) }

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p := &pass{ResponseWriter: w, guard: g, meter: overload.Meter{Budget: g.bytesFor(r)}, status: http.StatusOK}
	defer g.count(r, p)
	defer p.meter.Release()
	if r.ContentLength != 0 { // It ends with the body, and also bounds the skipping of one that is not read.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(timeForBody(r)))
	}
	past, _ := r.Context().Value(pastKey{}).(*overload.Limit)
	if past != nil {
		w.Header().Set("Connection", "close")
	}
	switch {
	case isVital(r):
	case past != nil:
		g.refuse(p, r, past.Refuse())
		return
	case !g.open.Take(1):
		g.refuse(p, r, g.open.Refuse())
		return
	default:
		defer g.open.Give(1)
	}
	g.next.ServeHTTP(p, r.WithContext(context.WithValue(r.Context(), passKey{}, p)))
}

func (g *guard) refuse(w http.ResponseWriter, r *http.Request, err error) {
	c := &call{Config: &g.config, w: w, r: r}
	c.skipBody(maxJobBody)
	c.fail(err)
}

// isVital is true of the requests whose refusal would make an overload worse, or hide it.
func isVital(r *http.Request) bool {
	switch r.URL.Path {
	case healthPattern, livePattern, metricsPattern:
		return true
	}
	return isFromNode(r) && strings.HasSuffix(r.URL.EscapedPath(), "/heartbeat")
}

func isFromNode(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, "/v1/node/") && methods[r.Method] == put && r.Header.Get(nodeSecretHeader) != ""
}

// bytesFor gives nodes a budget that submissions cannot spend.
func (g *guard) bytesFor(r *http.Request) *overload.Budget {
	if isFromNode(r) {
		return g.nodeBytes
	}
	return g.userBytes
}

func timeForBody(r *http.Request) time.Duration {
	if r.URL.Path == "/v1/operator/snapshot" {
		return uploadTimeout
	}
	return bodyTimeout
}
