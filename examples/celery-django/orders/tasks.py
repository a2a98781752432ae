from celery import Task, shared_task
from django.core.mail import send_mail
from django.core.management import call_command


class RetryingTask(Task):
    autoretry_for = (Exception,)
    max_retries = 4
    retry_backoff = 15


@shared_task(base=RetryingTask)
def clear_sessions() -> None:
    call_command("clearsessions")


@shared_task(bind=True, max_retries=4)
def confirm_order(self: Task, order_id: int, email: str) -> None:
    try:
        send_mail(f"Order {order_id}", "Thank you for your order.", "orders@bookshop.example", [email])
    except OSError as error:
        raise self.retry(exc=error, countdown=30 * 2**self.request.retries) from error
