package httpapi

import (
	"cmp"
	"io"
	"net/http"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func listFiles(c *call) error {
	files, err := c.nodes().ListFiles(c.ctx, c.id, c.query.Get("path"))
	if err != nil {
		return err
	}
	return replyList(c, files, wire.FromFileInfo)
}

func statFile(c *call) error {
	file, err := c.nodes().StatFile(c.ctx, c.id, c.query.Get("path"))
	if err != nil {
		return err
	}
	return c.reply(wire.FromFileInfo(file))
}

func readFile(c *call) error {
	request, err := c.fileRequest()
	if err != nil {
		return err
	}
	content, err := c.nodes().ReadFile(c.ctx, c.id, request)
	if err != nil {
		return err
	}
	defer content.Close()
	c.setContentHeaders(plainText)
	if c.r.Method != http.MethodHead {
		if _, err := io.Copy(c.w, content); err != nil {
			c.abort(err)
		}
	}
	return nil
}

func streamFile(c *call) error {
	follow, badFollow := c.flag("follow", true)
	plain, badPlain := c.flag("plain", false)
	request, badRange := c.fileRequest()
	if err := cmp.Or(badFollow, badPlain, badRange); err != nil {
		return err
	}
	request.Follow = follow
	content, err := c.nodes().ReadFile(c.ctx, c.id, request)
	if err != nil {
		return err
	}
	defer content.Close()
	c.streamContent(content, plain, framer(request.Path, request.Offset, request.FromEnd))
	return nil
}

func (c *call) fileRequest() (structs.FileRequest, error) {
	offset, fromEnd, badStart := c.startingPoint()
	limit, badLimit := c.limit()
	request := structs.FileRequest{Path: c.query.Get("path"), Offset: offset, FromEnd: fromEnd, Limit: limit}
	return request, cmp.Or(badStart, badLimit)
}

func (c *call) limit() (int64, error) {
	if c.query.Get("limit") == "-1" { // as Nomad's CLI says "no limit"
		return 0, nil
	}
	limit, err := c.number("limit")
	return int64(limit), err
}
