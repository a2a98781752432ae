// The shop's background jobs.

/**
 * @param {string} url
 * @param {object} body
 */
async function post(url, body) {
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(body), signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
}

/** @param {import('bullmq').Job<{orderId: number, email: string}>} job */
export async function sendInvoice(job) {
  await post('https://mail.shop.example/invoices', job.data);
}

/** @param {import('bullmq').Job} job */
export async function buildReport(job) {
  switch (job.name) {
    case 'nightly':
      return post('https://reports.shop.example/nightly', {});
    default:
      throw new Error(`there is no report named ${job.name}`);
  }
}
