package ui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/client/remote"
	"github.com/drover-sched/drover/structs"
)

const (
	// tailBytes is how much of a log's past is shown.
	tailBytes = 64 << 10
	// These keep a silent node from holding up its allocation's page. The script asks again, and waits longer.
	dialTimeout = 100 * time.Millisecond
	tailTimeout = 2 * time.Second
)

var logStreams = []structs.LogStream{structs.Stdout, structs.Stderr}

type logView struct {
	Tasks, Streams []chip
	Tail           string
	Problem        string // why there is no tail
	// These are empty if the caller may not read logs.
	Follow, Whole string
}

func (v *visit) logView(alloc *structs.Allocation, tasks []*structs.Task) (view logView) {
	if err := v.require(readsLogs(v)); err != nil {
		return logView{Problem: err.Error()}
	}
	var names []string
	for _, task := range tasks {
		names = append(names, task.Name)
	}
	main := max(slices.IndexFunc(tasks, func(t *structs.Task) bool { return t.Lifecycle.Hook == "" }), 0)
	task, stream := cmp.Or(choice(v, "task", names), names[main]), cmp.Or(choice(v, "type", logStreams), structs.Stdout)
	for _, name := range names {
		view.Tasks = append(view.Tasks, chip{Label: name, Link: v.with("task", name) + "#logs", Current: name == task})
	}
	for _, s := range logStreams {
		view.Streams = append(view.Streams, chip{Label: string(s), Link: v.with("type", string(s)) + "#logs", Current: s == stream})
	}
	view.Whole = allocationLink(alloc.ID) + "/log" + logQuery(task, stream)
	view.Follow = view.Whole + "&follow=true"
	if v.refreshes() { // The script has the log already.
		return view
	}
	var err error
	switch view.Tail, err = v.tail(alloc.ID, structs.LogRequest{Task: task, Stream: stream, Offset: tailBytes, FromEnd: true}); {
	case errors.Is(err, context.DeadlineExceeded):
		view.Problem = "The node is not answering. Open the log as text to wait for it."
	case err != nil:
		view.Problem = err.Error()
	}
	return view
}

func (v *visit) tail(allocID string, request structs.LogRequest) (string, error) {
	ctx, cancel := context.WithTimeout(v.ctx, tailTimeout)
	defer cancel()
	log, err := remote.New(hastyDialer{v.Server}).Logs(ctx, allocID, request)
	if err != nil {
		return "", cmp.Or(ctx.Err(), err)
	}
	defer log.Close()
	text, err := io.ReadAll(io.LimitReader(log, 2*tailBytes)) // It may grow as it is read.
	if err != nil {
		return "", cmp.Or(ctx.Err(), err)
	}
	return strings.ToValidUTF8(string(new(terminalFilter).strip(text)), "\uFFFD"), nil
}

// hastyDialer does not wait for a node to connect, as a server otherwise does.
type hastyDialer struct{ remote.Dialer }

func (d hastyDialer) DialNode(ctx context.Context, call structs.NodeCall) (net.Conn, error) {
	ctx, cancel := context.WithCancelCause(ctx) // Not a deadline, which would also end the call.
	defer time.AfterFunc(dialTimeout, func() { cancel(context.DeadlineExceeded) }).Stop()
	conn, err := d.Dialer.DialNode(ctx, call)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return conn, nil
}

// streamLog answers with a whole log as plain text or, to follow it, with its tail and all that comes.
func streamLog(v *visit) error {
	request := structs.LogRequest{Task: v.query.Get("task"), Stream: choice(v, "type", logStreams)}
	if v.badQuery != nil {
		return v.badQuery
	}
	if v.query.Has("follow") {
		request.Follow, request.FromEnd, request.Offset = true, true, tailBytes
	}
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	v.w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
	v.w.Header().Set("X-Accel-Buffering", "no")
	log, err := remote.New(v.Server).Logs(v.ctx, v.id(), request)
	if err != nil {
		http.Error(v.w, err.Error(), v.Front.Status(err))
		return nil
	}
	defer log.Close()
	var filter terminalFilter
	buffer, n := make([]byte, 32<<10), 0
	for v.r.Method == http.MethodGet && v.send(filter.strip(buffer[:n])) && err == nil {
		n, err = log.Read(buffer)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		panic(http.ErrAbortHandler) // so that the browser cannot take the log for complete
	}
	return nil
}
