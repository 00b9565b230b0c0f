package alerts

import (
	"cmp"
	"net"
	"net/mail"
	"net/url"
	"strconv"

	"decant/connectors"
	"decant/problem"
)

const (
	leastSigningSecret = 16
	mostRecipients     = 50
)

// Over checks a target that a person entered, and returns it without the settings of other channels. An empty secret
// is taken from the stored target, unless it would then go somewhere else.
func (t Target) Over(stored Target) (Target, problem.List) {
	var faults problem.List
	if t.CACert != "" {
		if fault := connectors.CheckCertificates(t.CACert); fault != "" {
			faults.Add("ca_cert", "%s", fault)
		}
	}
	if t.Channel != stored.Channel || t.CACert != stored.CACert {
		stored = Target{}
	}
	switch t.Channel {
	case Webhook, Slack:
		t = t.hookOver(stored, &faults)
	case Email:
		t = t.mailOver(stored, &faults)
	default:
		faults.Add("channel", "The channel must be webhook, slack or email.")
	}
	return t, faults
}

func (t Target) hookOver(stored Target, faults *problem.List) Target {
	hook := Target{Settings{Channel: t.Channel, CACert: t.CACert}, Secrets{URL: cmp.Or(t.URL, stored.URL)}}
	if address, err := url.Parse(hook.URL); err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		faults.Add("url", "Enter the whole address, starting with https:// or http://.")
	} else {
		hook.Server = address.Host
	}
	if t.Channel == Slack {
		return hook
	}
	if hook.SigningSecret = t.SigningSecret; hook.URL == stored.URL {
		hook.SigningSecret = cmp.Or(t.SigningSecret, stored.SigningSecret)
	}
	if len(hook.SigningSecret) < leastSigningSecret {
		faults.Add("signing_secret", "Enter a signing secret of at least %d characters, and give the receiver the same.", leastSigningSecret)
	}
	return hook
}

func (t Target) mailOver(stored Target, faults *problem.List) Target {
	t.Security, t.Secrets = cmp.Or(t.Security, StartTLS), Secrets{Password: t.Password}
	if t.Server == stored.Server && t.Security == stored.Security && t.Username == stored.Username {
		t.Password = cmp.Or(t.Password, stored.Password)
	}
	host, port, _ := net.SplitHostPort(t.Server)
	if number, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || number == 0 {
		faults.Add("server", "Enter the mail server with its port, such as smtp.example.com:587.")
	}
	switch {
	case t.Security != StartTLS && t.Security != TLS && t.Security != Plain:
		faults.Add("security", "The security must be starttls, tls or none.")
	case t.Username == "":
		t.Password = ""
	case t.Security == Plain:
		faults.Add("security", "Decant sends no password unencrypted. Choose STARTTLS or TLS, or leave the user name empty.")
	case t.Password == "":
		faults.Add("password", "Enter the password. A saved one is kept only while the server, its security and the user name stay the same.")
	}
	if _, err := mail.ParseAddress(t.From); err != nil {
		faults.Add("from", "Enter the sender's address, such as decant@example.com.")
	}
	if to, err := mail.ParseAddressList(t.To); err != nil || len(to) == 0 || len(to) > mostRecipients {
		faults.Add("to", "Enter 1 to %d addresses with commas between, such as data@example.com, oncall@example.com.", mostRecipients)
	}
	return t
}
