package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

// heartbeatEvery keeps proxies from closing a quiet stream.
const heartbeatEvery = 10 * time.Second

const plainText = "text/plain; charset=utf-8"

func streamLogs(c *call) error {
	offset, fromEnd, badStart := c.startingPoint()
	follow, badFollow := c.flag("follow", false)
	plain, badPlain := c.flag("plain", false)
	if err := cmp.Or(badStart, badFollow, badPlain); err != nil {
		return err
	}
	task, stream := c.query.Get("task"), cmp.Or(structs.LogStream(c.query.Get("type")), structs.Stdout)
	logs, err := c.nodes().Logs(c.ctx, c.id, structs.LogRequest{Task: task, Stream: stream, Offset: offset, FromEnd: fromEnd, Follow: follow})
	if err != nil {
		return err
	}
	defer logs.Close()
	c.streamContent(logs, plain, framer("alloc/logs/"+task+"."+string(stream), offset, fromEnd))
	return nil
}

// startingPoint says where to begin reading a log or a file.
func (c *call) startingPoint() (offset int64, fromEnd bool, err error) {
	origin := cmp.Or(c.query.Get("origin"), api.OriginStart)
	if origin != api.OriginStart && origin != api.OriginEnd {
		return 0, false, structs.ErrInvalid.Withf(`origin: %s is not "start" or "end"`, fieldpath.Quote(origin))
	}
	number, err := c.number("offset")
	return int64(number), origin == api.OriginEnd, err
}

// setContentHeaders is for what a task wrote, which a browser must show and never run.
func (c *call) setContentHeaders(contentType string) {
	c.w.Header().Set("Content-Type", contentType)
	c.w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	c.w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
}

// streamContent answers with content in frames or, if plain, as it is.
func (c *call) streamContent(content io.Reader, plain bool, frame func([]byte) []byte) {
	contentType := "application/json"
	if plain {
		contentType, frame = plainText, func(data []byte) []byte { return data }
	}
	c.setContentHeaders(contentType)
	if c.r.Method != http.MethodHead {
		c.stream(content, frame)
	}
}

// framer returns a function that wraps content in Nomad's frames. No content
// makes a heartbeat.
func framer(file string, offset int64, fromEnd bool) func([]byte) []byte {
	if fromEnd {
		offset = 0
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
