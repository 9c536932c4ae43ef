// The least that a Node CLI on these two libraries can do: load them, and make the request.
const axios = require("axios");
require("ws");

const [url, token] = process.argv.slice(2);
axios.get(url, { headers: { Authorization: `Bearer ${token}` } }).then(({ data }) => console.log(data.result.email));
