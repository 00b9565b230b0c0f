package alerts

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/smtp"
	"net/textproto"
	"slices"
	"strings"
	"time"

	"decant/connectors"
	"decant/network"
	"decant/problem"
)

func (t Target) mail(ctx context.Context, m Message) error {
	host, _, hostErr := net.SplitHostPort(t.Server)
	from, fromErr := mail.ParseAddress(t.From)
	to, toErr := mail.ParseAddressList(t.To)
	if err := errors.Join(hostErr, fromErr, toErr); err != nil {
		return err
	}
	raw, err := network.Dial(ctx, nil, t.Server)
	if err != nil {
		return err
	}
	defer raw.Close()
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	conn, trust := raw, &tls.Config{ServerName: host, RootCAs: connectors.RootsWith(t.CACert), MinVersion: tls.VersionTLS12}
	if t.Security == TLS {
		conn = tls.Client(raw, trust)
	}
	client, err := smtp.NewClient(conn, host)
	if err != nil {
		// The greeting is not quoted, since any kind of server may be there.
		return problem.New(problem.Unavailable, "%s did not greet Decant as a mail server that it can trust. "+
			"Check the port, the security (usually STARTTLS on 587 and TLS on 465) and the CA certificate.", t.Server)
	}
	_, domain, _ := strings.Cut(from.Address, "@")
	if err := t.signIn(client, domain, trust); err != nil {
		return err
	}
	if err := client.Mail(from.Address); err != nil {
		return t.refused("the sender", err)
	}
	return t.hand(client, to, letter(m, from, to, domain))
}

func (t Target) signIn(client *smtp.Client, domain string, trust *tls.Config) error {
	if err := client.Hello(domain); err != nil {
		return t.refused("the greeting", err)
	}
	if t.Security == StartTLS {
		if offered, _ := client.Extension("STARTTLS"); !offered {
			return problem.New(problem.Unavailable, "%s does not offer STARTTLS, so nothing was sent. Check the port and the security.", t.Server)
		}
		if err := client.StartTLS(trust); err != nil {
			return err
		}
	}
	if t.Username == "" {
		return nil
	}
	auth := smtp.PlainAuth("", t.Username, t.Password, trust.ServerName)
	if _, mechanisms := client.Extension("AUTH"); !slices.Contains(strings.Fields(mechanisms), "PLAIN") {
		auth = &loginAuth{answers: []string{t.Username, t.Password}}
	}
	err := client.Auth(auth)
	if reply, isReply := errors.AsType[*textproto.Error](err); isReply { // its text may repeat the password
		return problem.New(problem.Unavailable, "%s refused the user name or the password (%d). Enter them again.", t.Server, reply.Code)
	}
	return err
}

// hand sends to those recipients that the server takes, so that one closed mailbox does not silence the rest.
func (t Target) hand(client *smtp.Client, to []*mail.Address, content []byte) error {
	var refusals []error
	for _, recipient := range to {
		err := client.Rcpt(recipient.Address)
		if reply, isReply := errors.AsType[*textproto.Error](err); isReply && reply.Code >= 500 {
			refusals = append(refusals, t.refused(recipient.Address, err))
		} else if err != nil {
			return t.refused(recipient.Address, err)
		}
	}
	if len(refusals) == len(to) {
		return refusals[0]
	}
	data, err := client.Data()
	if err == nil {
		_, err = data.Write(content)
		err = errors.Join(err, data.Close())
	}
	if err != nil {
		return t.refused("the message", err)
	}
	_ = client.Quit() // the server has the message
	if len(refusals) > 0 {
		return problem.New(problem.Invalid, "%s The other recipients have the message.", refusals[0]).Because(ErrPartlySent)
	}
	return nil
}

// ErrPartlySent is behind the error of a message that must not be tried again, since some recipients have it.
var ErrPartlySent = errors.New("some recipients were refused")

func (t Target) refused(what string, err error) error {
	if reply, isReply := errors.AsType[*textproto.Error](err); isReply {
		return problem.New(problem.Unavailable, "%s refused %s (%d %s). Check the addresses, and the mail server's rules.", t.Server, what, reply.Code, quoted(reply.Msg))
	}
	return err
}

// loginAuth is the LOGIN mechanism, for servers that lack PLAIN.
type loginAuth struct{ answers []string }

func (*loginAuth) Start(server *smtp.ServerInfo) (string, []byte, error) {
	if !server.TLS {
		return "", nil, errors.New("the connection is not encrypted")
	}
	return "LOGIN", nil, nil
}

func (a *loginAuth) Next(_ []byte, more bool) (answer []byte, err error) {
	if more && len(a.answers) > 0 {
		answer, a.answers = []byte(a.answers[0]), a.answers[1:]
	}
	return answer, nil
}

func letter(m Message, from *mail.Address, to []*mail.Address, domain string) []byte {
	recipients := make([]string, len(to))
	for i, recipient := range to {
		recipients[i] = recipient.String()
	}
	// Encoding keeps a line break in a name from ending the header.
	subject := strings.ReplaceAll(mime.QEncoding.Encode("utf-8", "[Decant] "+m.title()), "?= =?", "?=\r\n =?")
	var out bytes.Buffer
	fmt.Fprintf(&out, "From: %s\r\nTo: %s\r\nSubject: %s\r\nDate: %s\r\nMessage-ID: <%s@%s>\r\nReferences: <%s@%s>\r\n",
		from, strings.Join(recipients, ",\r\n "), subject, time.Now().Format(time.RFC1123Z), m.ID, domain, m.AlertID, domain)
	out.WriteString("Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\n" +
		"Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n")
	body := quotedprintable.NewWriter(&out)
	fmt.Fprintf(body, "%s\n\nIt began at %s UTC.\n%s\n", m.Text, m.StartedAt.UTC().Format(time.DateTime), m.URL)
	_ = body.Close() // a buffer takes all
	return out.Bytes()
}
