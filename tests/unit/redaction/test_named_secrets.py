"""Secrets that only a name, an option or a statement announces, and code that looks like them."""

import json
import re

import pytest

from ledger.ingest.originals.cleaning import Cleaner
from ledger.redaction.redactor import Redactor

REDACTOR = Redactor({})
redact = REDACTOR.text
SECRET = "Zq8xK2mP" + "9vLw4Tn7" + "Rb3Yc6Hd"

# § stands for the secret, and «» for all that its marker replaces.
FORMS = r'''
SECRET_KEY = b"§"
api_key = f"§"
token = rb'§'
password = """§"""
password = """\n    «two words §»\n"""
password = """§
const API_KEY: &str = "§";
static API_KEY: &'static str = r#"§"#;
var apiKey string = "§"
const password string = `§`
apiKey := []byte("§")
API_KEY: Final[str] = "§"
api_key: str | None = "§"
api_key: Optional[str] = SecretStr("§")
private readonly apiKey?: string = '§';
val password: String? = "§"
char password[32] = "§";
Dim password As String = "§"
string password = @"§";
let token = String::from("§");
const apiKey =\n  "§";
password = (\n    "§"\n)
'password' => '§',
$password = '§';
config["db"]["password"] = "§"
API_KEY ?= §
API Key: §
api_key: str = Field(default="§")
std::string password{"§"};
password = "«)§»"
password = "«key §»"
DB_PASSWORD=«[a§»
DB_PASSWORD=«abc;x=§»
DB_PW=§
Pwd={«§;x»};
password: Annotated[str, Field(min_length=3)] = "§"
-Password §
password: &pw §
password: !!str §
gh secret set API_KEY --body §
next=login%3Fpassword%3D§%26user%3Dme
echo "§" | docker login --password-stdin
jdbc:oracle:thin:me/§@db:1521
create user me password '«tulip»';
CREATE USER me IDENTIFIED BY §;
api_key <- "§"
**Password:** §
#define API_KEY "§"
DB_PASSWORD=«ab&§»
DB_PASSWORD=«abcd;§» ./run
DB_PASSWORD=«my.pass§»
DB_PASSWORD=«a,b#c$d§»
DB_PASSWORD=«ab&cd=§»
DB_PASSWORD=«x8(§»
DB_PASSWORD=«ab\c§»
DB_PASSWORD=«tulip»; make
DB_PASSWORD=«tulip»&& make
export DB_PASSWORD="«two words;§»"
password: «ab&§»
password: «my.pass§»
password: «hunter2»
password: '«it''s§»'
password: |\n  §\nuser: me
password = «Summer2024»
client_secret: «supersecret123»
spring.datasource.password=«tulip»
SECRET_KEY_BASE=§
secret_key_base: §
AZURE_OPENAI_KEY=§
MAILER_KEY=«5d41402abc4b2a76»
openai_key = "§"
DB_PASSWORD_PROD=«tulip»
API_KEY_2=§
GITHUB_TOKEN_FOR_CI=§
dbPass = "«tulip»"
auth: { user: "me", pass: "§" }
MYSQL_PWD=«tulip»
${DB_PASSWORD:-«tulip»}
//registry.example/:_authToken=§
Server=x;Uid=me;Pwd=§;
Server=x;Pwd=«two words»;Encrypt=True
Server=x; PWD={«a;§»};
Password=«Qu1nce!Tree7»;User Id=app
AccountName=a;AccountKey=«§==»;EndpointSuffix=example
https://example.com/?user=me&password=«tulip»&next=1
me:§@tcp(db:3306)/shop
tool --token § --verbose
tool --token=§
tool --api-key '§'
tool --client-secret \\n  §
tool --db-password «tulip»
tool -token §
tool ["--password", "«tulip»"]
mysql -u root -p§ shop
mysqldump -h db -p'«two words»' shop
sshpass -p «tulip» ssh me@example.com
docker login -u me -p § registry.example
redis-cli -h cache -a § ping
sqlcmd -S db -U sa -P '§'
curl -su "me:«two words»" https://example.com
openssl rsa -passin pass:«tulip» -in a.pem
aws configure set aws_secret_access_key §
ENV API_KEY §
requirepass §
machine example.com login me password «tulip»
ConvertTo-SecureString "§" -AsPlainText
CREATE USER me WITH PASSWORD '§';
alter role me with encrypted password '«tulip»';
CREATE USER 'me'@'%' IDENTIFIED BY '«tulip»';
- name: DB_PASSWORD\n  value: §
- name: API_TOKEN\n  value: "§"
{"name": "DB_PASSWORD", "value": "«tulip»"}
<add key="ApiKey" value="§" />
<password>«tulip»</password>
<db:Password type="plain"><![CDATA[§]]></db:Password>
<property name="password">§</property>
<key>APIKey</key>\n<string>§</string>
{"auths":{"r":{"auth":"§"}}}
os.environ.get("API_KEY", "§")
process.env.API_KEY || "§"
define('DB_PASSWORD', '§');
client.setPassword("§")
headers["Authorization"] = "Basic §"
'''.strip().splitlines()

CODE = r"""
signing_key: Ed25519PrivateKey
access_token: OAuth2Token
api_key: Utf8String
password: SecretStr
password: Argon2Hash
nextToken = LEFT_PAREN_1
second_pass = result2
tests_pass: 1234
--- PASS: TestGetDirInPath_NotARepo (0.01s)
APIKey: PostHogAPIKey,
token = tokens[i2]
password = self.password2
{password:e,rawPassword:t,prevToken:null}},a:1
Next page token: Zq8xK2mP9vLw4Tn7
private_key: ed25519.Ed25519PrivateKey,
const privateKey = bufToB64Url(pair.privateKey.export(
_, isToken := child.(tokenNode)
n&&(e.srcToken=a),o.items.push(e2)
a library identified by 'name'.
max_token: 40000000
private_key: Curve25519
Private key: 2048 bits
token: 2024-01-15T10:00:00Z
secret: my-k8s-secret
use --secret-key instead, or --api-key=KEY
secret = base64.b64decode(data)
const token = options2?.sessiontoken
f(API_KEY=settings.API_KEY, DB_PASSWORD=os.getenv("X"))
FS_IOC_ADD_ENCRYPTION_KEY = 0xc0506617
git checkout sk-fix-internationalization-bug
git checkout sk-admin-dashboard-redesign
PWD=/Users/Pat/shop OLDPWD=/tmp
pwd = os.getcwd()
PASSWORD_FILE=/run/secrets/db PASSWORD_MIN_LENGTH=12 TOKEN_URL=https://example.com/oauth2/token
API_KEY_ENV = "OPENAI_API_KEY"
api_key: ApiKeyV2,
password: &mut String,
public_key = "Zq8xK2mP9vLw4Tn7Rb3Yc6Hd"
"crew_key": "5d41402abc4b2a76b9719d911017c592"
cache_key = "5d41402abc4b2a76b9719d911017c592"
token_type: "urn:ietf:oauth2:bearer"
"password": "Enter your password"
password: ${{ secrets.DB_PASSWORD }}
api_key = "your-api-key-here"
["password", "username"]
usage: tool --password PASSWORD --token TOKEN
Use the --password option, or --token for a bot.
docker login --password-stdin -u me
mysql -u root -p shop
docker run mysql -p3306:3306
mkdir -p secrets && curl -u $USER:$PASSWORD https://example.com
- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}
<password>${env.PASSWORD}</password>
print("Password: " + password + "!")
me ALL=(ALL) NOPASSWD: /usr/bin/apt2
the password 'is checked first
author: Zq8xK2mP9vLw4Tn7Rb3Yc6Hd
""".strip().splitlines()

SPELLINGS = {
    "plain": str,
    "json": json.dumps,
    "json in json": lambda text: json.dumps({"output": json.dumps({"lines": [text]})}),
    "json for html": lambda text: re.sub("[<>&=']", lambda it: f"\\u{ord(it[0]):04x}", json.dumps(text)),
    "json with escaped slashes": lambda text: json.dumps(text).replace("/", "\\/"),
}


def nameless(text):
    return re.sub(r"\[REDACTED:[\w-]+\]", "[gone]", text)


@pytest.mark.parametrize("form", FORMS)
def test_the_whole_secret_goes_and_nothing_else_however_it_is_escaped(form):
    form = form.replace("\\n", "\n")
    text = re.sub("[«»]", "", form).replace("§", SECRET)
    for name, spell in SPELLINGS.items():
        expected = spell(re.sub("«.*?»|§", "[gone]", form))
        assert nameless(redact(spell(text))) == expected, name


@pytest.mark.parametrize("line", CODE)
def test_code_and_prose_stay_whole_however_they_are_escaped(line):
    for spell in SPELLINGS.values():
        assert redact(text := spell(line.replace("\\n", "\n"))) == text


@pytest.mark.parametrize("escape", ["\x1b", "\\u001b", "\\\\u001b", "\\x1b", "\\033", "\\e"])
@pytest.mark.parametrize(
    "coloured",
    [
        "^[32m«ghp_§§»^[0m",
        "^[1;38;5;208m«ghp_^[m^[K§§» and so on",
        '^[34;1m"password"^[0m^[1;39m: ^[0m^[0;32m"§"^[0m',
        "DB_^[01;31m^[KPASSWORD^[m^[K=§",
    ],
)
def test_colour_codes_hide_nothing(coloured, escape):
    coloured = coloured.replace("^", escape)
    text = re.sub("[«»]", "", coloured).replace("§", SECRET)
    assert nameless(redact(text)) == re.sub("«.*?»|§", "[gone]", coloured)


@pytest.mark.parametrize(
    "value",
    [
        ["tool", "--token", SECRET, "--verbose"],
        ["tool", "--password", f"two words {SECRET}"],
        ["/usr/bin/mysql", "-u", "root", f"-p{SECRET}"],
        ["aws", "configure", "set", "aws_secret_access_key", SECRET],
        ["bash", "-lc", f"mysql -p{SECRET} shop"],
        {"headers": [["Authorization", f"Basic {SECRET}"], ["X-Api-Key", SECRET]]},
        {"env": [{"name": "DB_PASSWORD", "value": SECRET}]},
        {"SECRET_KEY_BASE": SECRET, "AZURE_OPENAI_KEY": SECRET, "auth": SECRET, "Pwd": SECRET},
        {"http.request.header.authorization": [f"Basic {SECRET}"]},
        f"\x1b[31mpass\x1b[0mword={SECRET}",
        *(
            re.sub("[«»]", "", form).replace("§", SECRET).replace("\\n", "\n")
            for form in FORMS
            if "§" in form
        ),
    ],
    ids=lambda _: "",
)
def test_events_and_originals_lose_the_same_secrets(value):
    clean = REDACTOR.json(value)
    assert SECRET not in json.dumps(clean)
    assert REDACTOR.json(clean) == clean
    assert json.loads(Cleaner(REDACTOR).clean(json.dumps({"input": value}).encode())) == {"input": clean}


def test_lists_of_names_and_options_stay():
    given = [
        ["password", "username"],
        ["tool", "--token", "--verbose"],
        {"name": "TOKEN_URL", "value": SECRET},
    ]
    assert REDACTOR.json(given) == given
