package httpapi

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"time"

	"github.com/drover-sched/drover/internal/backup/contents"
	"github.com/drover-sched/drover/structs"
)

// keyringHeader carries a saved keyring, in base64, beside the backup that needs it.
const keyringHeader = "X-Drover-Keyring"

// saveSnapshot makes the file twice, as its digest goes first. So it needs neither
// memory nor disk for it, and works when the disk is full.
func saveSnapshot(c *call) error {
	redact, err := c.flag("redact", false)
	if err != nil {
		return err
	}
	st, err := c.current()
	if err != nil {
		return err
	}
	if redact {
		st = st.WithoutSecrets()
	}
	file, err := contents.Pack(st, time.Now())
	if err != nil {
		return err
	}
	file.Redacted = redact
	digest := sha256.New()
	if err := file.Save(digest); err != nil {
		return err
	}
	c.setReadHeaders(st.Index())
	c.w.Header().Set("Content-Type", "application/x-gzip")
	c.w.Header().Set("Cache-Control", "no-store")
	c.w.Header().Set("Digest", "sha-256="+base64.StdEncoding.EncodeToString(digest.Sum(nil)))
	if err := file.Save(c.w); err != nil {
		c.abort(err)
	}
	return nil
}

func restoreSnapshot(c *call) error {
	var options structs.RestoreOptions
	var badKeyring, badFlag error
	if text := c.r.Header.Get(keyringHeader); text != "" {
		if options.Keyring, badKeyring = base64.StdEncoding.DecodeString(text); badKeyring != nil {
			badKeyring = structs.ErrInvalid.Withf("%s is not base64", keyringHeader)
		}
	}
	options.DropLockedVariables, badFlag = c.flag("drop_locked_variables", false)
	if err := cmp.Or(badKeyring, badFlag); err != nil {
		return err
	}
	receipt, err := c.Server.RestoreSnapshot(c.ctx, c.r.Body, options)
	return replyReceipt(c, receipt, err, func(receipt structs.Receipt) (reply restoreReply) {
		for _, warning := range receipt.Warnings {
			reply.Warnings = append(reply.Warnings, warning.String())
		}
		return reply
	})
}

type restoreReply struct{ Warnings []string }

func saveKeyring(c *call) error {
	keys, err := c.Server.SaveKeyring(c.ctx)
	if err == nil {
		c.w.Header().Set("Content-Type", "application/json")
		c.w.Header().Set("Cache-Control", "no-store")
		c.send(keys)
	}
	return err
}
