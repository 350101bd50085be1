package jobspec

import (
	"bytes"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Format returns an HCL file in the standard layout. It checks only the syntax, so
// it needs no variables and suits any HCL file. The result keeps the file's
// byte-order mark and encoding and, if most of its lines end in CRLF, those line ends.
func Format(filename string, src []byte) ([]byte, error) {
	text, diags := plainText(filename, src)
	switch {
	case diags.HasErrors():
	case isJSON(text):
		diags = faultf(lineOf(filename, 1), "the file is JSON, and only HCL is formatted")
	case !survivesDecoding(src):
		diags = faultf(lineOf(filename, 1), "the file is not in the encoding that its byte-order mark names; save it as UTF-8")
	default:
		_, diags = parseBody(filename, text)
	}
	if diags.HasErrors() {
		return nil, invalid(filename, diags)
	}
	text = hclwrite.Format(mendHeredocOpeners(text))
	saved := encodingOf(src)
	if original, _ := saved.NewDecoder().Bytes(src); 2*bytes.Count(original, []byte("\r\n")) > bytes.Count(original, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return saved.NewEncoder().Bytes(text)
}

func encodingOf(src []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(src, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(src, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(src, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

// survivesDecoding is false if writing the file back would lose bytes that its decoder has replaced.
func survivesDecoding(src []byte) bool {
	saved := encodingOf(src)
	text, _ := saved.NewDecoder().Bytes(src)
	again, _ := saved.NewEncoder().Bytes(text)
	return bytes.Equal(again, src)
}
