package httpapi_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// pipedAPI is the API behind a real HTTP server, in virtual time. Its
// connections have no buffer, so a write blocks until the test reads.
type pipedAPI struct {
	t      *testing.T
	server *server.Server
	conns  chan net.Conn
}

func (p *pipedAPI) Addr() net.Addr { return &net.UnixAddr{} }
func (p *pipedAPI) Close() error   { close(p.conns); return nil }

func (p *pipedAPI) Accept() (net.Conn, error) {
	if conn, open := <-p.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func withPipedAPI(t *testing.T, test func(*testing.T, *pipedAPI)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := server.New(server.Config{})
		must.NoError(t, err)
		p, web := &pipedAPI{t, s, make(chan net.Conn)}, &http.Server{Handler: httpapi.New(httpapi.Config{Server: s})}
		go func() { _ = web.Serve(p) }()
		defer func() {
			must.NoError(t, web.Close())
			must.NoError(t, s.Close())
		}()
		test(t, p)
	})
}

// stream asks for events, and returns the status and the body.
func (p *pipedAPI) stream(query string) (int, *bufio.Reader) {
	ours, theirs := net.Pipe()
	p.conns <- theirs
	_, err := io.WriteString(ours, "GET /v1/event/stream?"+query+" HTTP/1.1\r\nHost: localhost\r\n\r\n")
	must.NoError(p.t, err)
	response, err := http.ReadResponse(bufio.NewReader(ours), nil)
	must.NoError(p.t, err)
	p.t.Cleanup(func() { _ = response.Body.Close() })
	return response.StatusCode, bufio.NewReader(response.Body)
}

// change makes some events, and returns once any reader is as far as it can get.
func (p *pipedAPI) change(count int) (lastIndex uint64) {
	for range count {
		receipt, err := p.server.PutNodePool(p.t.Context(), structs.NodePool{Name: "gpu"})
		must.NoError(p.t, err)
		lastIndex = receipt.Index
	}
	synctest.Wait()
	return lastIndex
}

func nextLine(t *testing.T, body *bufio.Reader) string {
	t.Helper()
	line, err := body.ReadString('\n')
	must.NoError(t, err)
	return line
}

func TestAQuietStreamHasHeartbeats(t *testing.T) {
	withPipedAPI(t, func(t *testing.T, p *pipedAPI) {
		start := time.Now()
		_, body := p.stream("topic=Job")
		for beat := range time.Duration(6) {
			must.Eq(t, "{}\n", nextLine(t, body))
			must.Eq(t, beat*10*time.Second, time.Since(start))
			p.change(1)
		}
	})
}

func TestAReaderThatStopsIsCutOff(t *testing.T) {
	withPipedAPI(t, func(t *testing.T, p *pipedAPI) {
		_, patient := p.stream("")
		_, stalled := p.stream("")
		p.change(1)
		<-time.After(29 * time.Second)
		must.Eq(t, "{}\n", nextLine(t, patient))
		must.StrContains(t, nextLine(t, patient), "NodePoolUpserted")

		<-time.After(2 * time.Second)
		rest, err := io.ReadAll(stalled)
		must.ErrorIs(t, err, io.ErrUnexpectedEOF)
		must.Eq(t, "{}\n", string(rest))
	})
}

func TestAReaderThatFallsBehindIsToldAndHoldsNothingUp(t *testing.T) {
	withPipedAPI(t, func(t *testing.T, p *pipedAPI) {
		_, slow := p.stream("")
		first, start := p.change(1), time.Now()
		p.change(32_768 + 10) // more events than are kept
		must.Eq(t, 0, time.Since(start))

		rest, err := io.ReadAll(slow)
		must.NoError(t, err)
		lines := strings.Split(strings.TrimSpace(string(rest)), "\n")
		must.Len(t, 3, lines)
		must.StrHasPrefix(t, `{"Index":`+strconv.FormatUint(first, 10)+",", lines[1])
		must.StrHasPrefix(t, `{"Error":"the events after index `+strconv.FormatUint(first, 10), lines[2])

		floor := p.server.EventFloor()
		status, _ := p.stream("index=" + strconv.FormatUint(floor, 10))
		must.Eq(t, http.StatusConflict, status)
		for _, index := range []uint64{1, floor + 1} {
			_, body := p.stream("index=" + strconv.FormatUint(index, 10))
			must.Eq(t, "{}\n", nextLine(t, body))
			must.StrHasPrefix(t, `{"Index":`+strconv.FormatUint(floor+1, 10)+",", nextLine(t, body))
		}
	})
}
