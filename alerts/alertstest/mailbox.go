package alertstest

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/alerts"
)

// Password is the one that a Mailbox takes, from the user "decant".
const Password = "a-mail-password"

// Mailbox is a small SMTP server. It refuses recipients named "gone".
type Mailbox struct {
	// Target has the settings that reach it.
	Target  alerts.Target
	Letters chan string

	security  alerts.Security
	mechanism string
	identity  *tls.Config
}

// StartMailbox returns a Mailbox that asks for a sign-in by mechanism, PLAIN or LOGIN, unless that is empty.
func StartMailbox(t testing.TB, security alerts.Security, mechanism string) *Mailbox {
	lender := httptest.NewTLSServer(nil) // for its certificate
	lender.Close()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	m := &Mailbox{Letters: make(chan string, 100), security: security, mechanism: mechanism, identity: &tls.Config{Certificates: lender.TLS.Certificates}}
	m.Target.Settings = alerts.Settings{
		Channel: alerts.Email, Server: listener.Addr().String(), Security: security, From: "Decant <decant@example.com>", To: "data@example.com",
		CACert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
	}
	if mechanism != "" {
		m.Target.Username, m.Target.Password = "decant", Password
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go m.serve(conn)
		}
	}()
	return m
}

func (m *Mailbox) serve(conn net.Conn) {
	defer conn.Close()
	if m.security == alerts.TLS {
		conn = tls.Server(conn, m.identity)
	}
	text, signedIn := textproto.NewConn(conn), m.mechanism == ""
	say := func(line string) { _ = text.PrintfLine("%s", line) } // the next read fails too
	ask := func(line string) string {
		say(line)
		answer, _ := text.ReadLine()
		return answer
	}
	for line := ask("220 ready"); line != ""; {
		reply := "250 ok"
		switch verb, rest, _ := strings.Cut(line, " "); {
		case verb == "EHLO" && m.security == alerts.StartTLS:
			reply = "250-hello\r\n250-STARTTLS\r\n250 AUTH " + m.mechanism
		case verb == "EHLO":
			reply = "250-hello\r\n250 AUTH " + m.mechanism
		case verb == "STARTTLS":
			say("220 go on")
			text = textproto.NewConn(tls.Server(conn, m.identity))
			line, _ = text.ReadLine()
			continue
		case verb == "AUTH":
			given := decode(strings.TrimPrefix(rest, "PLAIN "))
			if rest == "LOGIN" {
				given = "\x00" + decode(ask("334 VXNlcm5hbWU6")) + "\x00" + decode(ask("334 UGFzc3dvcmQ6"))
			}
			reply = "535 wrong"
			if signedIn = strings.HasPrefix(rest, m.mechanism) && given == "\x00decant\x00"+Password; signedIn {
				reply = "235 welcome"
			}
		case !signedIn:
			reply = "530 sign in first"
		case verb == "RCPT" && strings.Contains(rest, "<gone@"):
			reply = "550 no such user"
		case verb == "DATA":
			say("354 go on")
			letter, _ := text.ReadDotBytes()
			m.Letters <- string(letter)
		case verb == "QUIT":
			reply = "221 bye"
		}
		line = ask(reply)
	}
}

func decode(text string) string {
	plain, _ := base64.StdEncoding.DecodeString(text) // what is not base64 is no password
	return string(plain)
}
