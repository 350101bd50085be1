package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/drover-sched/drover/structs"
)

// The kinds of error that only HTTP has.
const (
	errMethod   structs.ErrorKind = "method not allowed"
	errTooLarge structs.ErrorKind = "request too large"
	errNoServer structs.ErrorKind = "not a server"
	errTooSlow  structs.ErrorKind = "request too slow"
)

var statuses = map[structs.ErrorKind]int{
	structs.ErrInvalid:     http.StatusBadRequest,
	structs.ErrDenied:      http.StatusForbidden,
	structs.ErrNotFound:    http.StatusNotFound,
	errMethod:              http.StatusMethodNotAllowed,
	structs.ErrConflict:    http.StatusConflict,
	errTooLarge:            http.StatusRequestEntityTooLarge,
	errTooSlow:             http.StatusRequestTimeout,
	structs.ErrOverloaded:  http.StatusTooManyRequests,
	errNoServer:            http.StatusNotImplemented,
	structs.ErrUnavailable: http.StatusServiceUnavailable,
}

// maxRetryAfter is in seconds.
const maxRetryAfter = 3

// statusOf is 500 for an error of no known kind.
func statusOf(err error) int {
	if isCutShort(err) {
		return http.StatusServiceUnavailable
	}
	kind, _ := errors.AsType[structs.ErrorKind](err)
	return cmp.Or(statuses[kind], http.StatusInternalServerError)
}

func isCutShort(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// fail answers with an error, as plain text.
func (c *call) fail(err error) {
	if isCutShort(err) {
		err = structs.ErrUnavailable.Withf("the request was cut short: %v", err)
	}
	status := statusOf(err)
	if status == http.StatusInternalServerError {
		c.logFailure(err)
	}
	if status == http.StatusTooManyRequests {
		c.w.Header().Set("Retry-After", strconv.Itoa(1+rand.N(maxRetryAfter))) // so that callers do not come back in step
	}
	c.w.Header().Set("Content-Type", plainText)
	c.w.WriteHeader(status)
	c.send([]byte(printable(err.Error())))
}

func (c *call) logFailure(err error) {
	c.Logger.Error("request failed", "method", c.r.Method, "path", c.r.URL.EscapedPath(), "error", printable(err.Error()))
}

// abort breaks the connection of an answer that has begun, so that the client
// cannot take it for complete.
func (c *call) abort(err error) {
	if c.ctx.Err() == nil {
		c.logFailure(err)
	}
	panic(http.ErrAbortHandler)
}

// printable makes text safe for a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// send reports whether the client is still there.
func (c *call) send(data []byte) bool {
	_, err := c.w.Write(data)
	return err == nil
}

// allowToSend ends the answer if the client has not taken it within a time.
func (c *call) allowToSend(limit time.Duration) {
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(limit)) // A broken connection shows at the write.
}

// sendPart is send for JSON, which a client has no reason to dawdle over.
func (c *call) sendPart(data []byte) bool {
	c.allowToSend(sendTimeout)
	return c.send(data)
}

func (c *call) setIndex(index uint64) {
	c.w.Header().Set("X-Nomad-Index", strconv.FormatUint(index, 10))
}

// setReadHeaders sets all three, as Nomad's client ignores a page's token without them.
func (c *call) setReadHeaders(index uint64) {
	c.setIndex(index)
	c.w.Header().Set("X-Nomad-Knownleader", strconv.FormatBool(c.Server.Leader() != ""))
	c.w.Header().Set("X-Nomad-Lastcontact", strconv.FormatInt(c.Server.LastContact().Milliseconds(), 10))
}

func (c *call) startJSON(into *bytes.Buffer) *json.Encoder {
	c.w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(into)
	encoder.SetEscapeHTML(false)
	if c.query.Has("pretty") {
		encoder.SetIndent("", "    ")
	}
	return encoder
}

// reply answers with a value as JSON.
func (c *call) reply(value any) error {
	buffer := borrowBuffer()
	defer returnBuffer(buffer)
	if err := c.startJSON(buffer).Encode(value); err != nil {
		return err
	}
	c.w.Header().Set("Content-Length", strconv.Itoa(buffer.Len()))
	c.sendPart(buffer.Bytes())
	return nil
}

// acknowledge answers a write with its index and no body, or returns its error.
func (c *call) acknowledge(receipt structs.Receipt, err error) error {
	if err == nil {
		c.setIndex(receipt.Index)
	}
	return err
}

// replyReceipt answers a write with its index and a body.
func replyReceipt[W any](c *call, receipt structs.Receipt, err error, shape func(structs.Receipt) W) error {
	if err := c.acknowledge(receipt, err); err != nil {
		return err
	}
	return c.reply(shape(receipt))
}

const chunkBytes = 64 << 10

// replyList answers with a JSON array, and holds only a chunk of it at a time.
func replyList[R, W any](c *call, records []R, shape func(R) W) error {
	buffer := borrowBuffer()
	defer returnBuffer(buffer)
	encoder := c.startJSON(buffer)
	buffer.WriteByte('[')
	for i, record := range records {
		if i > 0 {
			buffer.WriteByte(',')
		}
		if err := encoder.Encode(shape(record)); err != nil {
			c.abort(err)
		}
		buffer.Truncate(buffer.Len() - len("\n"))
		if buffer.Len() >= chunkBytes {
			if !c.sendPart(buffer.Bytes()) {
				return nil
			}
			buffer.Reset()
		}
	}
	buffer.WriteString("]\n")
	c.sendPart(buffer.Bytes())
	return nil
}
