package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

// heartbeatEvery keeps proxies from closing a quiet stream.
const heartbeatEvery = 10 * time.Second

func streamLogs(c *call) error {
	request, badRequest := c.logRequest()
	plain, badPlain := c.flag("plain", false)
	if err := cmp.Or(badRequest, badPlain); err != nil {
		return err
	}
	if err := c.checkAllocIsHere(); err != nil {
		return err
	}
	logs, err := c.Agent.Logs(c.ctx, request)
	if err != nil {
		return err
	}
	defer logs.Close()

	contentType, frame := "application/json", logFramer(request)
	if plain {
		contentType, frame = "text/plain; charset=utf-8", func(data []byte) []byte { return data }
	}
	c.w.Header().Set("Content-Type", contentType)
	if c.r.Method != http.MethodHead {
		c.stream(logs, frame)
	}
	return nil
}

func (c *call) logRequest() (agent.LogRequest, error) {
	follow, badFollow := c.flag("follow", false)
	offset, badOffset := c.number("offset")
	request := agent.LogRequest{
		AllocID: c.id, Task: c.query.Get("task"), Stream: cmp.Or(agent.Stream(c.query.Get("type")), agent.Stdout),
		Follow: follow, Offset: int64(offset),
	}
	switch origin := c.query.Get("origin"); origin {
	case api.OriginEnd:
		request.FromEnd = true
	case api.OriginStart, "":
	default:
		return request, structs.ErrInvalid.Withf(`origin: %s is not "start" or "end"`, fieldpath.Quote(origin))
	}
	return request, cmp.Or(badFollow, badOffset)
}

func (c *call) checkAllocIsHere() error {
	if c.Server == nil { // The node alone can tell.
		return nil
	}
	st, err := c.current()
	if err != nil {
		return err
	}
	switch alloc := st.Allocation(c.id); {
	case alloc == nil:
		return c.notFound("alloc")
	case c.Agent == nil || c.Agent.NodeID() != alloc.NodeID:
		return structs.ErrNotFound.Withf("allocation %s is on node %q, and only that node has its logs", alloc.ID, alloc.NodeName)
	}
	return nil
}

// logFramer returns a function that wraps output in Nomad's frames. No output
// makes a heartbeat.
func logFramer(request agent.LogRequest) func([]byte) []byte {
	file := "alloc/logs/" + request.Task + "." + string(request.Stream)
	var offset int64
	if !request.FromEnd {
		offset = request.Offset
	}
	return func(data []byte) []byte {
		var frame api.StreamFrame
		if offset += int64(len(data)); len(data) > 0 {
			frame = api.StreamFrame{Data: data, File: file, Offset: offset}
		}
		encoded, _ := json.Marshal(frame) // Nothing in a frame can fail to encode.
		return encoded
	}
}

// stream sends what is read as it comes, and an empty frame when nothing does.
func (c *call) stream(from io.Reader, frame func([]byte) []byte) {
	type chunk struct {
		data []byte
		err  error
	}
	buffer, chunks := make([]byte, chunkBytes), make(chan chunk, 1)
	readNext := func() { // It ends when the caller closes the reader, if not before.
		n, err := from.Read(buffer)
		chunks <- chunk{buffer[:n], err}
	}
	go readNext()
	for out := http.NewResponseController(c.w); out.Flush() == nil; {
		select {
		case <-time.After(heartbeatEvery):
			c.send(frame(nil))
		case next := <-chunks:
			if len(next.data) > 0 && !c.send(frame(next.data)) || errors.Is(next.err, io.EOF) {
				return
			}
			if next.err != nil {
				c.abort(next.err)
			}
			go readNext()
		}
	}
}
